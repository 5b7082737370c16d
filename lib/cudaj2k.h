/* libcudaj2k: JPEG 2000 (Part 1 and High-Throughput) on NVIDIA GPUs or the CPU. The manual is docs/library.md.
 *
 * Every function may be called from any thread. A function that returns a status sets its outputs to null on failure.
 * Handles may be freed in any order, and freeing null does nothing.
 *
 * Later versions may append fields to a struct that begins with `struct_size`. Zero-initialise it, and set
 * `struct_size` to its sizeof. 0 selects the default of every field, including future ones.
 *
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */
#ifndef CUDAJ2K_H
#define CUDAJ2K_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add error codes. */
typedef enum cudaj2k_status {
  CUDAJ2K_OK = 0,
  CUDAJ2K_DAMAGED = 1,          /* The codestream has errors; the whole picture was written from its valid parts. */
  CUDAJ2K_INVALID_ARGUMENT = 2, /* The caller's options or buffers are invalid. */
  CUDAJ2K_TRUNCATED = 3,        /* The codestream ends early. */
  CUDAJ2K_MALFORMED = 4,        /* The codestream violates the standard. */
  CUDAJ2K_UNSUPPORTED = 5,      /* The input is valid, but uses a feature that is not implemented. */
  CUDAJ2K_OVER_LIMIT = 6,       /* The input exceeds a documented limit. */
  CUDAJ2K_DEVICE_FAILED = 7,    /* There is no usable GPU, or it failed or ran out of memory. */
  CUDAJ2K_HOST_FAILED = 8       /* The host ran out of memory or threads. */
} cudaj2k_status;

/* Returns the message for this thread's last status other than CUDAJ2K_OK. The next such status overwrites it. */
const char* cudaj2k_last_error(void);
const char* cudaj2k_version(void);

/* ---- Devices ---- */

typedef struct cudaj2k_device cudaj2k_device;

/* `context` is a CUcontext, which must outlive all handles created from the device. Null selects the context that the
 * CUDA runtime uses on this thread: the current context, or else the primary context of GPU 0. */
cudaj2k_status cudaj2k_device_new_cuda(void* context, cudaj2k_device** device);
/* The CPU device produces the same bytes as a GPU, but is much slower. */
cudaj2k_status cudaj2k_device_new_cpu(cudaj2k_device** device);
void cudaj2k_device_free(cudaj2k_device* device);

/* ---- Pictures ---- */

/* The memory layout of one component. Two-byte words are little-endian unless the format sets `big_endian`. The
 * encoder clamps a sample that exceeds its depth, and ignores padding bytes between samples, as in BGRx. The decoder
 * sets those to 255 in plane 0, and to unspecified values in other planes. */
typedef struct cudaj2k_component {
  uint32_t plane;
  uint32_t depth;        /* 1 to 16 bits. */
  uint32_t is_signed;    /* Two's complement, as int16_t. The decoder sign-extends to the whole word. */
  uint32_t sub_x, sub_y; /* Subsampling factors; by default 1. */
  uint32_t bytes;        /* Size of the word that holds a sample, 1 or 2; by default the smallest that fits. */
  uint32_t shift;        /* Bits below the sample in its word. */
  uint32_t offset;       /* Bytes from the start of a row to its first sample. */
  uint32_t step;         /* Bytes from one sample to the next, up to 255; by default `bytes`. */
  uint32_t is_float;     /* IEEE 754 half floats. `depth` must be 16, and `is_signed` is implied. */
  uint32_t reserved[2];  /* Must be 0. */
} cudaj2k_component;

enum { CUDAJ2K_COLOR_UNKNOWN, CUDAJ2K_COLOR_GRAY, CUDAJ2K_COLOR_RGB, CUDAJ2K_COLOR_YCBCR, CUDAJ2K_COLOR_XYZ };
/* These colour models occur only in cudaj2k_metadata. A format has CUDAJ2K_COLOR_UNKNOWN for them. */
enum { CUDAJ2K_COLOR_CMYK = 5, CUDAJ2K_COLOR_YCCK, CUDAJ2K_COLOR_CIELAB };
enum { CUDAJ2K_RGB_BT709, CUDAJ2K_RGB_SRGB };

typedef struct cudaj2k_format {
  size_t struct_size;
  uint32_t width, height;
  const cudaj2k_component* components; /* R, G, B or Y, Cb, Cr, then any others. */
  size_t component_count;
  uint32_t color;     /* CUDAJ2K_COLOR_* */
  uint32_t rgb_space; /* CUDAJ2K_RGB_*: the RGB colour space for conversion to or from digital cinema's X'Y'Z'. */
  /* 3 or 4 selects a packed format, such as v210 or RGB10A2: one plane of 32-bit words, each with 10-bit slots from the
   * lowest bit up. A fourth slot has 2 bits. A component's `offset` and `step` are then in slots. */
  uint32_t slots_per_word;
  uint32_t big_endian; /* Nonzero if the packed 32-bit words, or else the two-byte words, are big-endian. */
} cudaj2k_format;

typedef struct cudaj2k_plane {
  void* data;   /* The first row, at any alignment. */
  size_t pitch; /* Bytes from one row to the next, at any alignment. */
  size_t size;  /* Size of the buffer in bytes, starting at `data`. */
} cudaj2k_plane;

enum { CUDAJ2K_MEMORY_HOST, CUDAJ2K_MEMORY_DEVICE };

typedef struct cudaj2k_picture {
  size_t struct_size;
  const cudaj2k_plane* planes;
  uint32_t plane_count;
  uint32_t memory; /* CUDAJ2K_MEMORY_*. Device memory must be in the device's context, and is not copied. */
  /* For device memory, a cudaStream_t or CUstream whose pending work completes before the planes are accessed. Null
   * selects the legacy default stream. cudaStreamPerThread is rejected. */
  void* stream;
} cudaj2k_picture;

/* Sets `pitch` and `size` of each plane for rows without padding. `count` must be the format's plane count. */
cudaj2k_status cudaj2k_measure_planes(const cudaj2k_format* format, cudaj2k_plane* planes, size_t count);

/* ---- What the samples mean ---- */

enum { CUDAJ2K_RANGE_LIMITED = 1, CUDAJ2K_RANGE_FULL };
/* The position of a chroma sample among its luma samples. ALTERNATE is that of PAL DV. */
enum {
  CUDAJ2K_CHROMA_CENTER = 1,
  CUDAJ2K_CHROMA_LEFT,
  CUDAJ2K_CHROMA_TOP,
  CUDAJ2K_CHROMA_TOP_LEFT,
  CUDAJ2K_CHROMA_ALTERNATE
};
/* INTERLACED has an unknown field order. In a MIXED stream, each frame is interlaced or progressive. */
enum {
  CUDAJ2K_SCAN_PROGRESSIVE = 1,
  CUDAJ2K_SCAN_TOP_FIELD_FIRST,
  CUDAJ2K_SCAN_BOTTOM_FIELD_FIRST,
  CUDAJ2K_SCAN_INTERLACED,
  CUDAJ2K_SCAN_MIXED
};
enum { CUDAJ2K_UNIT_FRAME = 1, CUDAJ2K_UNIT_FIELD };
/* Code points for values that H.273 lacks. */
enum { CUDAJ2K_PRIMARIES_ADOBE_RGB = 256 };
enum {
  CUDAJ2K_TRANSFER_GAMMA_1_8 = 256,
  CUDAJ2K_TRANSFER_GAMMA_2_0,
  CUDAJ2K_TRANSFER_ADOBE_RGB,
  CUDAJ2K_TRANSFER_GAMMA_2_6
};

/* A field that is 0 is unspecified. */
typedef struct cudaj2k_metadata {
  size_t struct_size;
  uint32_t color; /* CUDAJ2K_COLOR_* */
  /* H.273 code points. RGB and X'Y'Z' have matrix 0, which is also H.273's identity matrix. */
  uint32_t primaries, transfer, matrix;
  uint32_t range;       /* CUDAJ2K_RANGE_* */
  uint32_t chroma_site; /* CUDAJ2K_CHROMA_* */
  uint32_t scan;        /* CUDAJ2K_SCAN_* */
  uint32_t unit;        /* CUDAJ2K_UNIT_*: whether a codestream holds a frame or one field. */
  /* The mastering display (SMPTE ST 2086): x and y of red, green, blue and white in units of 0.00002, and luminances in
   * units of 0.0001 cd/m2. */
  uint16_t mastering_chromaticities[8];
  uint32_t mastering_max_luminance, mastering_min_luminance;
  uint32_t max_content_light_level, max_frame_average_light_level; /* CTA-861.3, in cd/m2. */
} cudaj2k_metadata;

/* ---- Frames in flight ---- */

/* A submitted frame. Its planes, stream and input bytes must stay valid and unchanged until it is finished. */
typedef struct cudaj2k_frame cudaj2k_frame;

int cudaj2k_frame_is_finished(const cudaj2k_frame* frame);
/* Waits until the frame is finished, and returns its status. It may be called repeatedly. An encoder's or transcoder's
 * frame also returns its codestream or file, in host memory that is valid until the frame is freed. `bytes` and `size`
 * may be null. */
cudaj2k_status cudaj2k_frame_collect(const cudaj2k_frame* frame, const uint8_t** bytes, size_t* size);
/* Waits until the frame is finished, then frees it. */
void cudaj2k_frame_free(cudaj2k_frame* frame);

/* ---- Encoding ---- */

typedef struct cudaj2k_size {
  uint32_t width, height;
} cudaj2k_size;

/* In pixels from the top-left corner. */
typedef struct cudaj2k_rectangle {
  uint32_t x, y, width, height;
} cudaj2k_rectangle;

/* If both fields are 0, coding is lossless, unless `qfactor` is set or the profile imposes a size limit. */
typedef struct cudaj2k_rate {
  double step;        /* The quantiser's base step as a fraction of the sample range, 0.000001 to 0.5. */
  uint64_t max_bytes; /* The size limit of the codestream, which is never exceeded. */
} cudaj2k_rate;

/* Returns the step for a quality from 1 to 100, on a curve similar to JPEG's. Other values give an invalid step. */
double cudaj2k_step_for_quality(double quality);

enum { CUDAJ2K_AUTO };
enum { CUDAJ2K_PROFILE_NONE, CUDAJ2K_PROFILE_DCI, CUDAJ2K_PROFILE_BROADCAST, CUDAJ2K_PROFILE_IMF };
enum { CUDAJ2K_CODER_HT = 1, CUDAJ2K_CODER_CLASSIC };
enum { CUDAJ2K_WAVELET_5_3 = 1, CUDAJ2K_WAVELET_9_7 };
enum { CUDAJ2K_ORDER_LRCP = 1, CUDAJ2K_ORDER_RLCP, CUDAJ2K_ORDER_RPCL, CUDAJ2K_ORDER_PCRL, CUDAJ2K_ORDER_CPRL };
enum { CUDAJ2K_MCT_OFF = 1, CUDAJ2K_MCT_ON };
enum { CUDAJ2K_CONTAINER_NONE, CUDAJ2K_CONTAINER_JP2, CUDAJ2K_CONTAINER_JPH };

/* A field that is 0 takes the profile's default. A value that violates the profile is rejected. */
typedef struct cudaj2k_encoder_options {
  size_t struct_size;
  cudaj2k_rate rate;
  uint32_t profile;              /* CUDAJ2K_PROFILE_* */
  uint32_t coder;                /* CUDAJ2K_CODER_*; by default HT, or Part 1 (classic) under a profile. */
  uint32_t frames, seconds;      /* Frame rate as a fraction, which profiles require; `seconds` is 1 by default. */
  uint32_t wavelet;              /* CUDAJ2K_WAVELET_*; by default 5/3 only if `rate` makes coding lossless. */
  uint32_t resolutions;          /* Decomposition levels plus one; by default 6, or fewer for a small frame. */
  cudaj2k_size block;            /* Powers of two from 4 to 1024, with at most 4096 samples; by default 64x64. */
  cudaj2k_size tile;             /* By default one tile covers the frame. */
  const cudaj2k_size* precincts; /* Powers of two, from the full resolution down; the last repeats. */
  uint32_t precinct_count;
  uint32_t order;  /* CUDAJ2K_ORDER_*; by default RPCL. */
  uint32_t mct;    /* CUDAJ2K_MCT_*: the colour transform; by default on for RGB and X'Y'Z'. */
  uint32_t visual; /* Weights the subbands by contrast sensitivity instead of maximising PSNR. */
  uint32_t tlm;    /* Writes the tile-part lengths into the main header. */
  uint32_t plt;    /* Writes the packet lengths into the tile-part headers. */
  /* What the input's samples mean, which is stored in a COM segment. Null stores only the format's colour model. Under
   * the DCI profile, it describes the colours to convert, and its fields take precedence over the format's `rgb_space`.
   */
  const cudaj2k_metadata* metadata;
  uint64_t max_device_memory; /* In bytes; by default as much as is free. A lower limit means fewer frames in flight. */
  cudaj2k_size coded_size;    /* The size that the input is scaled to; by default its own. */
  /* The part of the coded frame that shows the input; the rest is black. By default, the largest centred rectangle with
   * the input's ratio of width to height. */
  cudaj2k_rectangle picture_area;
  /* 2 if the frames are one eye's, which then get half of the DCI profile's size limits; by default 1. `frames` counts
   * pairs, and `rate` applies to each codestream. */
  uint32_t eyes;
  /* The standard quality factor, 1 to 100, which selects the steps and their visual weights. `rate.step` must be 0. */
  uint32_t qfactor;
  /* CUDAJ2K_CONTAINER_*: each frame is a raw codestream, a JP2 file (Part 1) or a JPH file (HT). A file selects the
   * coder, and every size limit includes its boxes. */
  uint32_t container;
  /* The quality layers, up to 100; by default 1. More select Part 1 and LRCP, and exclude a profile. The last layer
   * completes the frame that the rate specifies, so it can be lossless. */
  uint32_t layers;
  /* `layers - 1` increasing sizes: entry i is the size limit of a frame up to layer i. If it is null, each layer
   * doubles the size. */
  const uint64_t* layer_max_bytes;
} cudaj2k_encoder_options;

typedef struct cudaj2k_encoder cudaj2k_encoder;

/* `options` may be null, for lossless HT. */
cudaj2k_status cudaj2k_encoder_new(cudaj2k_device* device, const cudaj2k_format* format,
                                   const cudaj2k_encoder_options* options, cudaj2k_encoder** encoder);
/* Returns the number of frames in flight at which throughput peaks. */
unsigned cudaj2k_encoder_depth(const cudaj2k_encoder* encoder);
/* Returns without waiting. `rate` applies to this frame only; null selects the rate in the encoder's options. */
cudaj2k_status cudaj2k_encoder_submit(cudaj2k_encoder* encoder, const cudaj2k_picture* picture,
                                      const cudaj2k_rate* rate, cudaj2k_frame** frame);
/* Finishes all submitted frames, then frees the encoder. */
void cudaj2k_encoder_free(cudaj2k_encoder* encoder);

/* ---- Decoding ---- */

typedef struct cudaj2k_decoder_options {
  size_t struct_size;
  uint64_t max_pixels;      /* Larger images are rejected before anything is allocated; by default 2^29. */
  uint32_t reduce;          /* Resolutions to discard; each halves the width and the height. */
  uint32_t max_layers;      /* Quality layers to decode; by default all. */
  cudaj2k_rectangle region; /* In full-size pixels; by default the whole image. */
  uint32_t raw_components;  /* Ignores a file's palette and channel order. */
  uint32_t half_floats;     /* Accepts components with `is_float`. Without it, such an image is rejected. */
  /* The fields that it specifies replace what the codestream and the file declare. It may be null. */
  const cudaj2k_metadata* overrides;
  uint64_t max_device_memory; /* As in cudaj2k_encoder_options. */
  /* The colorimetry, range and chroma site to convert to. It may be null. Unspecified fields follow the image's. */
  const cudaj2k_metadata* output_metadata;
  cudaj2k_rectangle picture_area; /* The part of the output that shows the image, as in cudaj2k_encoder_options. */
} cudaj2k_decoder_options;

enum { CUDAJ2K_ALPHA_NONE, CUDAJ2K_ALPHA_STRAIGHT, CUDAJ2K_ALPHA_PREMULTIPLIED };

/* Only cudaj2k_inspect creates this struct, so later versions may append fields. */
typedef struct cudaj2k_image {
  /* The decoded image under the options, with one plane of 16-bit words per component. */
  const cudaj2k_format* format;
  /* The size of each component. With an odd origin, a subsampled plane may have one extra, replicated row or column. */
  const cudaj2k_size* sizes;
  uint32_t has_part1_blocks; /* 0 if all code-blocks are HT. */
  uint32_t color_from_file;  /* Nonzero if a JP2 or JPH file declares sRGB, sRGB greyscale or sYCC. */
  /* Each field comes from the first that specifies it: the overrides, the COM segment, the file's boxes, the profile.
   */
  const cudaj2k_metadata* metadata;
  const uint8_t* icc_profile; /* The file's ICC profile, or null. */
  size_t icc_profile_size;
  /* The name of the file's colour space if no CUDAJ2K_COLOR_* describes it, such as "PhotoYCC". Otherwise null. */
  const char* other_color_space;
  uint32_t alpha;    /* CUDAJ2K_ALPHA_*: what the component after the colour components is. */
  uint32_t reserved; /* 0. */
} cudaj2k_image;

/* Reads the header of a codestream or of a JP2 or JPH file, in host memory. `options` may be null. */
cudaj2k_status cudaj2k_inspect(const void* bytes, size_t size, const cudaj2k_decoder_options* options,
                               const cudaj2k_image** image);
void cudaj2k_image_free(const cudaj2k_image* image);

typedef struct cudaj2k_decoder cudaj2k_decoder;

/* Creates a decoder for codestreams that match `image`, with the options that were passed to cudaj2k_inspect. The
 * image is converted and scaled to the output `format`. Null selects image->format. */
cudaj2k_status cudaj2k_decoder_new(cudaj2k_device* device, const cudaj2k_image* image, const cudaj2k_format* format,
                                   cudaj2k_decoder** decoder);
/* Returns the number of frames in flight at which throughput peaks. */
unsigned cudaj2k_decoder_depth(const cudaj2k_decoder* decoder);
/* Returns without waiting. `bytes` is in host memory. cudaj2k_frame_collect reports errors in the codestream. */
cudaj2k_status cudaj2k_decoder_submit(cudaj2k_decoder* decoder, const void* bytes, size_t size,
                                      const cudaj2k_picture* picture, cudaj2k_frame** frame);
/* Finishes all submitted frames, then frees the decoder. */
void cudaj2k_decoder_free(cudaj2k_decoder* decoder);

/* ---- Transcoding ---- */

typedef struct cudaj2k_transcoder_options {
  size_t struct_size;
  uint32_t coder; /* CUDAJ2K_CODER_*: that of the output, by default HT. The input may have either. */
  /* As in cudaj2k_encoder_options. They determine the size limit of a frame that returns to its Part 1 profile. */
  uint32_t frames, seconds, eyes;
  uint64_t max_pixels, max_device_memory; /* As in cudaj2k_decoder_options. */
} cudaj2k_transcoder_options;

/* Changes the block coder between Part 1 and HT, and no coefficient. */
typedef struct cudaj2k_transcoder cudaj2k_transcoder;

/* `image` is that of a typical frame, and only determines the batch size. `options` may be null. */
cudaj2k_status cudaj2k_transcoder_new(cudaj2k_device* device, const cudaj2k_image* image,
                                      const cudaj2k_transcoder_options* options, cudaj2k_transcoder** transcoder);
/* Returns the number of frames in flight at which throughput peaks. */
unsigned cudaj2k_transcoder_depth(const cudaj2k_transcoder* transcoder);
/* Returns without waiting. `bytes` is a codestream or a file in host memory, and cudaj2k_frame_collect returns the same
 * form. A damaged frame fails, and gives no bytes. */
cudaj2k_status cudaj2k_transcoder_submit(cudaj2k_transcoder* transcoder, const void* bytes, size_t size,
                                         cudaj2k_frame** frame);
/* Finishes all submitted frames, then frees the transcoder. */
void cudaj2k_transcoder_free(cudaj2k_transcoder* transcoder);

/* ---- Splitting a stream into frames ---- */

/* Only cudaj2k_splitter_read creates this struct, so later versions may append fields. */
typedef struct cudaj2k_range {
  const uint8_t* bytes; /* A frame for cudaj2k_inspect and the submit functions, which may be damaged or truncated. */
  size_t size;
  uint64_t offset;   /* The position in the stream. */
  uint32_t is_frame; /* 0 if these are the first bytes of other data, which is skipped up to the next frame. */
  /* Nonzero if `bytes` points into the caller's chunk. Otherwise it is valid until the next call with the splitter. */
  uint32_t is_in_chunk;
} cudaj2k_range;

/* Finds the codestreams, jp2c boxes and JP2, JPH or JPX files in a stream. Calls with one splitter must not overlap. */
typedef struct cudaj2k_splitter cudaj2k_splitter;

/* An incomplete frame is buffered up to `max_bytes`, and then returned truncated. 0 selects the decoder's limit. */
cudaj2k_status cudaj2k_splitter_new(size_t max_bytes, cudaj2k_splitter** splitter);
/* Appends a chunk of any size, which must stay valid until cudaj2k_splitter_read has returned null. `is_last` ends the
 * last frame; the chunk may then be empty. */
cudaj2k_status cudaj2k_splitter_push(cudaj2k_splitter* splitter, const void* bytes, size_t size, int is_last);
/* Returns the next range, which is valid until the next call, or null if the splitter needs the next chunk. */
cudaj2k_status cudaj2k_splitter_read(cudaj2k_splitter* splitter, const cudaj2k_range** range);
void cudaj2k_splitter_free(cudaj2k_splitter* splitter);

#ifdef __cplusplus
}
#endif

#endif
