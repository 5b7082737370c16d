# The static runtime leaves no CUDA library to find, so the plugin also loads on a machine without a driver.
cudart_dep = dependency('cuda', version: '>= 13.0', modules: ['cudart_static'], include_type: 'system')
no_cuda = files('no_cuda.cpp')
if get_option('gpu_arch') == 'none'
  cuda_device_dep = declare_dependency(
    link_with: static_library(
      'no_cuda_device',
      ['borrowed_context.cpp', no_cuda],
      dependencies: [codec_dep, cudart_dep],
      gnu_symbol_visibility: 'hidden',
      override_options: unity_options,
    ),
    dependencies: [codec_dep, cudart_dep],
  )
  subdir_done()
endif
cuda_args = ['-arch=' + get_option('gpu_arch'), '--threads=0', '-Xcompiler=-fvisibility=hidden']

cuda_kernel_sources = []
foreach path : kernel_paths
  cuda_kernel_sources += configure_file(
    input: 'kernel.cu.in',
    output: path.replace('/', '_').replace('.cpp', '.cu'),
    configuration: {'KERNEL_SOURCE': 'codec' / path},
  )
endforeach
# No other object refers to these, since they register their kernels at load time. So they are linked whole.
cuda_kernels = static_library(
  'cuda_kernels',
  cuda_kernel_sources,
  cuda_args: cuda_args,
  dependencies: [codec_dep, cudart_dep],
  link_language: 'cpp',
  override_options: ['unity=off'],
)

cuda_device_dep = declare_dependency(
  link_with: static_library(
    'cuda_device',
    ['borrowed_context.cpp', 'copy_kernel.cu', 'cuda_device.cpp', 'cuda_stream.cpp', 'launch_queue.cpp', 'staging.cpp'],
    link_language: 'cpp',
    cuda_args: cuda_args,
    dependencies: [codec_dep, cudart_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: unity_options,
  ),
  link_whole: cuda_kernels,
  dependencies: [codec_dep, cudart_dep],
)
