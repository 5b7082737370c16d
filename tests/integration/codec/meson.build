codec_tests = static_library(
  'codec_tests',
  [
    codec_main,
    'bit_plane_test.cpp',
    'conversion_test.cpp',
    'damage_test.cpp',
    'dxt_test.cpp',
    'fault_test.cpp',
    'file_test.cpp',
    'frames_test.cpp',
    'hash_test.cpp',
    'interop_test.cpp',
    'layer_test.cpp',
    'limit_test.cpp',
    'metadata_test.cpp',
    'part1_damage_test.cpp',
    'part1_test.cpp',
    'plt_test.cpp',
    'profile_test.cpp',
    'quality_test.cpp',
    'rate_test.cpp',
    'refusal_test.cpp',
    'sample_conversion_test.cpp',
    'tile_part_test.cpp',
    'transcode_test.cpp',
    'xyz_test.cpp',
  ],
  dependencies: test_support_dep,
  override_options: unity_options + test_options,
)
codec_test_deps = [test_support_dep, cuda_device_dep]

codec_test = executable('codec-test', link_whole: [unit_tests, codec_tests], dependencies: codec_test_deps)
# This program compiles the CPU kernels itself, and those objects take precedence over the library's. They target the
# baseline instruction set, which no other test covers and which compiles several times faster.
reversed_test = executable(
  'codec-test-reversed',
  kernel_sources,
  cpp_args: ['-DJ2K_REVERSE_LANES', '-DJ2K_NO_CLONES', '-UNDEBUG'],
  override_options: ['unity=on', 'unity_size=20', 'optimization=2'],
  link_whole: [unit_tests, codec_tests],
  dependencies: codec_test_deps,
)

test('codec-cpu', codec_test, protocol: 'tap', timeout: 900)
# /hashes shows that the order of lanes changes no output, so the slowest cases that check the output run only once,
# and the others with a third of their seeds.
slow_cases = [
  '/frames/16-bit-samples-mixed-steps',
  '/frames/isolated-impulses',
  '/interop/1918x1080',
  '/interop/encoder-streams',
  '/interop/small-sizes',
  '/quality/patterns',
  '/part1/openjpeg-options',
  '/profile/dci/component-size-limit',
  '/profile/dci/frames',
  '/quality/generations',
  '/rate/coarse-step-offset',
  '/rate/fills-size-limit',
  '/rate/limit-equals-unlimited-size',
  '/rate/small-size-limits',
  '/transcode/encoder-streams',
  '/transcode/openjpeg-streams',
]
reversed_args = []
foreach path : slow_cases
  reversed_args += ['-s', path]
endforeach
test(
  'codec-cpu-reversed',
  reversed_test,
  args: reversed_args,
  env: {'CUDAJ2K_SEED_STEP': '3'},
  protocol: 'tap',
  timeout: 900,
)
test('codec-cuda', codec_test, args: '--cuda', protocol: 'tap', timeout: 900)
has_clones = cpp.get_id() == 'gcc' and host_machine.cpu_family() == 'x86_64' and 'thread' not in get_option('b_sanitize')
if has_clones and get_option('cpu_arch') == 'all' and get_option('optimization') != '0'
  test('codec-hot-clones', find_program('hot_clones'), args: codec_test)
endif
