farm_tests = {'alone': 'standalone', 'damage': 'damage', 'slurm': 'slurm'}
if has_image_source
  farm_tests += {'image_source': 'image_source'}
endif
foreach name, script : farm_tests
  test('farm_' + name, find_program(script), args: farm_script, depends: plugin, env: plugin_env, suite: 'farm', timeout: 300)
endforeach
