# What ./run installs into .env-cuda/ on a machine without nvcc.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.2
  - cuda-nvcc-impl
  - cuda-cudart-static
  - cuda-nvtx-dev
  - gxx_impl_linux-64=15 # For nvcc alone, which takes g++ 16 only from CUDA 13.4 on.
