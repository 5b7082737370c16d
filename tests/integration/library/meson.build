# The support library supplies the pictures and the reference decoder. The cases reach the codec only through the header.
library_test = executable(
  'library-test',
  'argument_test.cpp',
  'c_api_wrappers.cpp',
  'coding_test.cpp',
  'conversion_test.cpp',
  'cuda_test.cpp',
  'file_test.cpp',
  'half_float_test.cpp',
  'metadata_test.cpp',
  codec_main,
  cpp_args: '-Wno-missing-field-initializers', # The header's structs are designed for partial initialisation.
  dependencies: [cudaj2k_dep, codec_test_deps],
  override_options: unity_options + test_options,
)
test('library-cpu', library_test, protocol: 'tap', suite: 'library', timeout: 300)
test('library-cuda', library_test, args: '--cuda', protocol: 'tap', suite: 'library', timeout: 300)

test(
  'library-interface',
  find_program('interface'),
  args: [files('../../../lib/cudaj2k.h'), libcudaj2k, meson.get_compiler('c').cmd_array()],
  suite: 'library',
)

foreach name, program : examples
  test('example_' + name, program, depends: plugin, env: plugin_env, suite: 'examples', timeout: 120)
endforeach
test(
  'example_python',
  find_program('python_example'),
  args: files('../../../docs/examples/pipeline.py'),
  depends: plugin,
  env: plugin_env,
  suite: 'examples',
  timeout: 120,
)
