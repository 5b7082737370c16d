foreach group : ['Usage', 'Dcp', 'Wrapping', 'Timing', 'Files', 'Sound', 'Transcode', 'Faults']
  test(
    'tool_' + group.to_lower(),
    find_program('tool_test.py'),
    args: [cudaj2k_tool, group + 'Test'],
    depends: plugin,
    env: plugin_env,
    suite: 'tool',
    timeout: 300,
  )
endforeach
