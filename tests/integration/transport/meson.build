transport_options = {
  'depends': plugin,
  'env': plugin_env,
  'suite': 'transport',
  'timeout': 300,
}

transport_test = executable('transport_test', 'transport_test.cpp', dependencies: test_support_dep, override_options: test_options)
foreach group : ['mxf', 'mj2', 'ts', 'sequence', 'rtp', 'parser', 'playbin', 'overlay', 'ffmpeg', 'vectors']
  test('transport_' + group, transport_test, args: group, kwargs: transport_options)
endforeach

caps_transport_test = executable('caps_transport_test', 'caps_transport_test.cpp', dependencies: test_support_dep, override_options: test_options)
foreach carrier : ['mxf', 'mj2', 'ts', 'rtp', 'codestreams', 'files']
  test('caps_transport_' + carrier, caps_transport_test, args: carrier, kwargs: transport_options)
endforeach

dxt_reference_test = executable('dxt_reference_test', 'dxt_reference_test.cpp', dependencies: test_support_dep, override_options: test_options)
foreach decoder : ['ffmpeg', 'pillow']
  test('dxt_' + decoder, dxt_reference_test, args: decoder, kwargs: transport_options)
endforeach

recipes_test = executable('recipes_test', 'recipes_test.cpp', dependencies: test_support_dep, override_options: test_options)
recipes = {
  'dcp_frames': 'DCP frames from a video file',
  'dcp_playback': 'DCP playback and proxies',
  'imf': 'IMF frames',
  'rtp': 'Contribution over RTP',
  'ts': 'Contribution over MPEG-TS',
  'archive': 'Lossless archiving',
  'nvdec': 'From NVDEC without leaving the GPU',
}
foreach name, heading : recipes
  test('recipe_' + name, recipes_test, args: [files('../../../docs/recipes.md'), heading], kwargs: transport_options)
endforeach
