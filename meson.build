project(
  'gst-cudaj2k',
  ['c', 'cpp', 'cuda'],
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.4',
  default_options: [
    'c_std=c23,c2x',
    'cpp_std=c++23',
    'cuda_std=c++20',  # The newest that Meson offers, so the kernel headers keep to it.
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=2',
  ],
)

# Both backends must round alike, so only the source may fuse a multiplication with an addition.
add_project_arguments('-ffp-contract=off', language: 'cpp')
add_project_arguments('-fmad=false', '--expt-relaxed-constexpr', language: 'cuda')

cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc'
  assert(cpp.version().version_compare('>= 13'), 'g++ 13 or later is required')
  # In a file with J2K_HOT, g++ may keep only the split-off part of an inline function. The linker takes that for the
  # whole function, and other files' calls to it go to address 0.
  add_project_arguments('-fno-partial-inlining', language: 'cpp')
endif
if get_option('cpu_arch') == 'x86-64-v3'
  add_project_arguments('-DJ2K_X86_64_V3_ONLY', language: 'cpp')
endif

# Parsing and instantiating the standard library is most of a host file's compile time, so targets are unity builds.
# Two files of one target therefore cannot give one name to different things, even in unnamed namespaces.
unity_options = ['unity=on', 'unity_size=14']
# For code whose time goes to I/O and to libraries. Further optimisation would double its compile time and gain nothing.
io_options = unity_options + (get_option('optimization') in ['2', '3'] ? ['optimization=1'] : [])

root = include_directories('.')
subdir('codec')
subdir('cuda')
subdir('lib')

# An application that embeds the library need not have GStreamer.
plugin_option = get_option('plugin').enable_auto_if(not meson.is_subproject())
gst_version = '>= 1.24'
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system', required: plugin_option)
has_plugin = gst_video_dep.found() and dependency('gstreamer-cuda-1.0', version: gst_version, required: plugin_option).found()
if has_plugin
  image_library_options = {'required': get_option('image_source'), 'include_type': 'system'}
  image_library_deps = [
    dependency('libpng', version: '>= 1.6', kwargs: image_library_options),
    dependency('libtiff-4', version: '>= 4.5', kwargs: image_library_options),
    dependency('OpenEXR', version: '>= 3.1', kwargs: image_library_options),
  ]
  has_image_source = image_library_deps[0].found() and image_library_deps[1].found() and image_library_deps[2].found()
  summary('cudaimagesrc', has_image_source, bool_yn: true)
  if has_image_source
    subdir('image')
  endif
  package_library_options = {'required': get_option('packages'), 'include_type': 'system'}
  crypto_dep = dependency('libcrypto', version: '>= 3.0', kwargs: package_library_options)
  xml_dep = dependency('pugixml', version: '>= 1.12', kwargs: package_library_options)
  json_dep = dependency('json-glib-1.0', version: '>= 1.6', kwargs: package_library_options)
  has_packages = crypto_dep.found() and xml_dep.found() and json_dep.found()
  has_tool = has_packages and has_image_source
  summary({'MXF and packages': has_packages, 'cudaj2k': has_tool}, bool_yn: true)
  if has_packages
    subdir('container/mxf')
    subdir('container/package')
  endif
  subdir('container/rtp')
  subdir('gst')
  if has_tool
    subdir('tools/cudaj2k')
  endif
  subdir('tools/demo')
  subdir('tools/farm')
endif
subdir('docs/examples')

doc_dir = get_option('datadir') / 'doc' / meson.project_name()
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: doc_dir, install_tag: 'doc')
install_subdir('docs', exclude_files: 'examples/meson.build', install_dir: doc_dir, install_tag: 'doc')

tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
if tests_option.require(has_plugin, error_message: 'the tests need the plugin').allowed()
  plugin_env = {
    'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
    'GST_REGISTRY': meson.project_build_root() / 'registry.bin',
  }
  subdir('tests')
  subdir('bench')
endif
