symbol_map = meson.current_source_dir() / 'cudaj2k.map'
libcudaj2k = shared_library(
  'cudaj2k',
  'arguments.cpp',
  'cudaj2k.cpp',
  'file_wrapper.cpp',
  'image.cpp',
  'splitter.cpp',
  'status.cpp',
  cpp_args: '-DVERSION="@0@"'.format(meson.project_version()),
  dependencies: cuda_device_dep,
  link_args: '-Wl,--version-script=' + symbol_map,
  link_depends: symbol_map,
  link_language: 'cpp',
  override_options: unity_options,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_headers('cudaj2k.h')
import('pkgconfig').generate(libcudaj2k, description: 'JPEG 2000 encoder and decoder for NVIDIA GPUs')

cudaj2k_dep = declare_dependency(link_with: libcudaj2k, include_directories: '.')
meson.override_dependency('cudaj2k', cudaj2k_dep)
