package_dep = declare_dependency(
  link_with: static_library(
    'package',
    [
      'asset_path.cpp',
      'document_parser.cpp',
      'file_hash.cpp',
      'package.cpp',
      'timeline.cpp',
      'writer/constraints.cpp',
      'writer/dcp_playlist.cpp',
      'writer/descriptor_xml.cpp',
      'writer/imf_playlist.cpp',
      'writer/package_writer.cpp',
      'writer/staging_directory.cpp',
      'xml_element.cpp',
      'xml_text.cpp',
    ],
    dependencies: [mxf_dep, crypto_dep, xml_dep, dependency('threads')],
    gnu_symbol_visibility: 'hidden',
    override_options: io_options,
  ),
  dependencies: [mxf_dep, xml_dep],
)
