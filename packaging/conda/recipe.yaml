# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: "0.1.0" # As in meson.build, which the test checks.

package:
  name: gst-cudaj2k
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script:
    env:
      MESON_OPTIONS: ${{ env.get("MESON_OPTIONS", default="") }}
    content:
      - export CUDA_PATH=$PREFIX NVCC_CCBIN=$PREFIX/bin/$CONDA_TOOLCHAIN_HOST-g++
      - meson setup build $MESON_ARGS -Dtests=disabled -Dimage_source=enabled -Dpackages=enabled $MESON_OPTIONS
      - meson compile -C build -j $CPU_COUNT
      - meson install -C build

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - meson >=1.12
    - pkg-config
  host:
    # nvcc takes g++ 16 only from CUDA 13.4 on, so it stands here with a g++ of its own.
    - cuda-version ${{ cuda_version }}.*
    - cuda-nvcc-impl
    - cuda-cudart-static
    - cuda-nvtx-dev
    - gxx_impl_${{ target_platform }} 15.*
    - gstreamer ${{ gstreamer }}.*
    - gst-plugins-base
    - gst-plugins-bad
    - glib
    - libpng
    - libtiff
    - openexr
    - json-glib
    - openssl
    - pugixml
    # Only because GStreamer's .pc files require them.
    - expat
    - libdrm
    - libegl-devel
    - libgl-devel
    - libxcb
    - xorg-libx11
    - xorg-xorgproto
    - zlib
  ignore_run_exports:
    from_package: [cuda-nvcc-impl, cuda-cudart-static, cuda-nvtx-dev, expat, libdrm, libegl-devel, libgl-devel, libxcb, xorg-libx11, zlib]
  run:
    - gst-plugins-good # The farm script's multifilesrc and multifilesink.

tests:
  - requirements:
      run:
        - ${{ compiler("c") }}
        - pkg-config
    files:
      source: [tests/package/installed]
    script:
      - pkg-config --exact-version=${{ version }} cudaj2k
      - tests/package/installed "$PREFIX"

about:
  summary: JPEG 2000 and HTJ2K on NVIDIA GPUs, as a GStreamer plugin and a C library
  license: LGPL-2.1-or-later
  license_file: LICENSE
