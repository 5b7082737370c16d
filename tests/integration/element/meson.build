# The tests locate the plugin only through GST_PLUGIN_PATH, so the executables are relocatable.
element_options = {'depends': plugin, 'env': plugin_env, 'suite': 'element', 'timeout': 300}

element_tests = [
  'picture',
  'format',
  'framing',
  'flow',
  'interlace',
  'file',
  'playback',
  'chaos',
  'rate',
  'profile',
  'encoder_metadata',
  'encoder_conversion',
  'error',
  'damage',
  'decoder_color',
  'decoder_conversion',
  'mutation',
  'vectors',
  'cuda',
  'sharing',
  'dxt',
]
foreach name : element_tests
  program = executable(
    'element_@0@_test'.format(name),
    name + '_test.cpp',
    dependencies: test_support_dep,
    override_options: test_options,
  )
  test('element_' + name, program, kwargs: element_options)
  if name == 'sharing'
    test('element_two_cards', program, args: 'two-gpus', kwargs: element_options)
    test('element_full_card', program, args: 'out-of-memory', is_parallel: false, kwargs: element_options)
  elif name == 'dxt'
    test('element_dxt_cuda', program, args: 'cuda', kwargs: element_options)
  endif
endforeach

# These programs link the plugin statically, without the kernels.
static_plugin_options = {
  'objects': plugin.extract_all_objects(recursive: false),
  'link_with': gst_frames,
  'dependencies': [test_support_dep, element_deps],
  'override_options': test_options,
}
foreach name : ['fault', 'pinning']
  program = executable(
    'element_@0@_test'.format(name),
    [name + '_test.cpp', no_cuda],
    link_args: '-Wl,--wrap=_ZN3j2k15make_cpu_deviceEv',
    kwargs: static_plugin_options,
  )
  test('element_' + name, program, kwargs: element_options)
endforeach
# tests/sanitize builds this program.
executable('element_builtin_chaos_test', ['chaos_test.cpp', no_cuda], build_by_default: false, kwargs: static_plugin_options)
