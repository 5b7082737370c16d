// Replaces NVIDIA's header, which requires OpenGL's headers. GStreamer's CUDA headers need only this type from it.
#pragma once

enum CUGLDeviceList : int;
