element_deps += declare_dependency(
  link_with: static_library(
    'package_elements',
    [
      'registration.cpp',
      'sink/package_job.cpp',
      'sink/package_sink.cpp',
      'sink/picture_checker.cpp',
      'sink/preferred_caps.cpp',
      'sink/sink_elements.cpp',
      'sink/track_branch.cpp',
      'source/clip_player.cpp',
      'source/composition_bin.cpp',
      'source/demuxer_handoff.cpp',
      'source/source_elements.cpp',
      'source/track_source.cpp',
    ],
    dependencies: [video_format_dep, gst_audio_dep, gst_cuda_dep, package_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: io_options,
  ),
)
