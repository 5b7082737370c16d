rtp_test = executable(
  'rtp_test',
  ['depayloader_test.cpp', 'payloader_test.cpp', 'rtp_reference.cpp', 'udp_test.cpp'],
  dependencies: test_support_dep,
  override_options: test_options + unity_options,
)
test('rtp', rtp_test, kwargs: element_options)
