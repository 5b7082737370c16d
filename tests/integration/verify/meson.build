test('verify', find_program('verify_test.py'), args: cudaj2k_tool, depends: plugin, env: plugin_env, suite: 'verify', timeout: 300)
