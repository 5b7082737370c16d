rtp_dep = declare_dependency(
  link_with: static_library(
    'rtp',
    [
      'codestream_assembler.cpp',
      'codestream_outline.cpp',
      'codestream_repair.cpp',
      'depacketizer.cpp',
      'media_type.cpp',
      'packetizer.cpp',
      'payload_header.cpp',
    ],
    dependencies: codec_dep,
    gnu_symbol_visibility: 'hidden',
    override_options: unity_options,
  ),
  dependencies: codec_dep,
)
