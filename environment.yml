# What ./run installs into .env/ on a machine that lacks one of the libraries. g++ comes from the system.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The newest release for which conda-forge has gst-libav, which requires the same release of GStreamer.
  - gstreamer=1.28.1
  - gst-plugins-base=1.28.1
  - gst-plugins-good=1.28.1
  - gst-plugins-bad=1.28.1
  - gst-libav=1.28.1 # Decodes ProRes, and H.264 without NVDEC.
  - meson>=1.12
  - pkg-config
  - glib
  # For cudaimagesrc.
  - libpng
  - libtiff
  - openexr
  # For MXF files, packages and cudaj2k.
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
  # For the tests and the benchmark.
  - libjpeg-turbo
  - openjpeg=2.5.4
  - openjph=0.31.0
  - pygobject
