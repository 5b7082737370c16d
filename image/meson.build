image_dep = declare_dependency(
  link_with: static_library(
    'image',
    [
      'color_labels.cpp',
      'dpx_header.cpp',
      'dpx_reader.cpp',
      'exr_reader.cpp',
      'file_sequence.cpp',
      'image_file.cpp',
      'image_header.cpp',
      'input_file.cpp',
      'orientation.cpp',
      'png_reader.cpp',
      'tiff_reader.cpp',
    ],
    dependencies: [codec_core_dep, image_library_deps],
    gnu_symbol_visibility: 'hidden',
    override_options: unity_options,
  ),
  dependencies: [codec_core_dep, image_library_deps],
)
