bench_library_deps = []
foreach name : ['libjpeg', 'libpng', 'libtiff-4', 'libcrypto']
  bench_library_deps += dependency(name, include_type: 'system', required: get_option('tests'), disabler: true)
endforeach

baseline_sources = files('runners/no_baseline.cpp')
baseline_dep = declare_dependency()
nvjpeg2k = get_option('nvjpeg2k')
if nvjpeg2k != ''
  baseline_sources = files('runners/nvjpeg2000_stream.cpp', 'runners/nvjpeg2000_runner.cpp')
  # NVIDIA's package has no unversioned libnvjpeg2k.so, so the library is linked by path.
  baseline_dep = declare_dependency(
    compile_args: ['-isystem', nvjpeg2k / 'include'],
    link_args: [nvjpeg2k / 'lib/libnvjpeg2k.so.0', '-Wl,-rpath,' + nvjpeg2k / 'lib'],
  )
endif

bench = executable(
  'cudaj2k-bench',
  'cpu_affinity.cpp',
  'inputs/inputs.cpp',
  'inputs/pictures.cpp',
  'inputs/raster.cpp',
  'inputs/samples.cpp',
  'inputs/step_search.cpp',
  'inputs/workloads.cpp',
  'jobs/clip.cpp',
  'jobs/image_files.cpp',
  'jobs/io_limits.cpp',
  'jobs/job_benchmark.cpp',
  'jobs/job_list.cpp',
  'jobs/job_sources.cpp',
  'jobs/rate_meter.cpp',
  'jobs/thumbnail.cpp',
  'jobs/timed_pipeline.cpp',
  'jobs/work_directory.cpp',
  'modes/live.cpp',
  'machine.cpp',
  'main.cpp',
  'measure.cpp',
  'options.cpp',
  'output_validator.cpp',
  'parallel.cpp',
  'quality/ms_ssim.cpp',
  'quality/quality_codecs.cpp',
  'quality/quality_sweep.cpp',
  'report.cpp',
  'runners/buffers.cpp',
  'runners/element_runner.cpp',
  'runners/library_runner.cpp',
  'runners/openjpeg_codec.cpp',
  'runners/openjpeg_runner.cpp',
  'runners/parsed_pipeline.cpp',
  'runners/pipeline.cpp',
  'session.cpp',
  'modes/rtp.cpp',
  'modes/soak.cpp',
  'modes/startup.cpp',
  'modes/workload_benchmark.cpp',
  baseline_sources,
  link_with: gst_frames,
  dependencies: [cuda_device_dep, bench_library_deps, baseline_dep, test_support_dep],
  link_language: 'cpp',
  override_options: ['optimization=2'] + unity_options,
)

smoke_tests = {
  'bench': ['--only=ht-hd,dxt1-fast', '--no-rival', '--shrink=4', '--cores=1'],
  'bench-transcoding': ['--only=p1-dci-4k', '--direction=to-ht,to-classic', '--shrink=8'],
  'bench-wide': ['--wide', '--shrink=16', '--only=ht,p1-hd,p1-bypass,p1-layers,format-v210,format-rgba,dxt,dcp-playback,scale,interlace,qfactor'],
  'bench-quality': ['--quality', '--shrink=8', '--only=openjph,ht'],
  'bench-live': ['--live', '--shrink=16'],
}
foreach name, arguments : smoke_tests
  test(
    name,
    bench,
    args: arguments + '--seconds=0.01',
    env: plugin_env,
    depends: plugin,
    timeout: 300,
  )
endforeach
foreach mode : ['cpu', 'jobs']
  test('bench-' + mode, find_program('check_tables'), args: [bench, mode], env: plugin_env, depends: plugin, timeout: 300)
endforeach
