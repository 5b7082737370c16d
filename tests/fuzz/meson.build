# Without -Dfuzz the targets are compiled but not linked, so that a change of the codec cannot break them unnoticed.
fuzz_targets = {'framer': codec_dep, 'parse': codec_dep, 'decode': codec_dep, 'rtp': rtp_dep}
if has_image_source
  fuzz_targets += {'dpx': [image_dep, codec_dep]}
endif
if has_packages
  fuzz_targets += {'mxf': [mxf_dep, codec_dep], 'xml': [package_dep, codec_dep]}
endif
foreach name, target_dep : fuzz_targets
  if get_option('fuzz')
    executable(name + '-fuzzer', name + '_fuzzer.cpp', dependencies: target_dep, link_args: '-fsanitize=fuzzer')
  else
    static_library(name + '_fuzzer', name + '_fuzzer.cpp', dependencies: target_dep, override_options: 'optimization=0')
  endif
endforeach
