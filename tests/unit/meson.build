# The unit tests are linked into codec-test, so that they also run on the GPU and with reversed lanes.
unit_tests = static_library(
  'unit_tests',
  [
    'clear_kernel_test.cpp',
    'decomposition_test.cpp',
    'dwt_kernel_test.cpp',
    'dxt_kernel_test.cpp',
    'header_bits_test.cpp',
    'ht_kernel_test.cpp',
    'memory_budget_test.cpp',
    'packet_header_test.cpp',
    'part1_kernel_test.cpp',
    'pixel_kernel_test.cpp',
    'pool_test.cpp',
    'queue_test.cpp',
    'stats_kernel_test.cpp',
    'tier2_kernel_test.cpp',
  ],
  dependencies: test_support_dep,
  override_options: unity_options + test_options,
)
# tests/sanitize builds this program with TSan.
executable('queue-test', 'queue_test.cpp', codec_main, no_cuda, dependencies: test_support_dep, build_by_default: false)
