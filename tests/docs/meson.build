test(
  'docs_reference',
  find_program('reference.py'),
  args: meson.project_source_root() / 'docs',
  depends: plugin,
  env: plugin_env,
  suite: 'docs',
)
test('docs_layers', find_program('layers.py'), args: meson.project_source_root(), suite: 'docs')
