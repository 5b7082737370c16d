mxf_dep = declare_dependency(dependencies: [codec_core_dep, crypto_dep])
