#include "bench/jobs/job_list.h"

#include <algorithm>
#include <array>
#include <format>
#include <string_view>

#include "bench/inputs/workloads.h"

namespace j2k::bench {
namespace {

// The caps filter after each CPU converter keeps it from passing frames through.
class JobListBuilder {
 public:
  // The input of each command is shortened by `duration_divisor`.
  JobListBuilder(uint32_t size_divisor, uint32_t duration_divisor)
      : size_divisor_(size_divisor), duration_divisor_(duration_divisor) {}

  std::vector<WholeJob> build_jobs() {
    add_movie_jobs();
    add_playback_jobs();
    add_image_jobs();
    add_transport_jobs();
    add_conversion_jobs();
    add_setting_jobs();
    add_command_jobs();
    return jobs_;
  }

 private:
  FrameSize shrink_size(uint32_t width, uint32_t height) const {
    const Workload workload = Workload{.name = "", .width = width, .height = height}.make_downscaled(size_divisor_);
    return {workload.width, workload.height};
  }

  static std::string format_size(FrameSize size) { return std::format("width={},height={}", size.width, size.height); }

  static RunSpec make_decoding_limit(const SourceSpec& movie) {
    return {"the movie decoder", movie, "capsfilter caps=\"video/x-raw(memory:CUDAMemory);video/x-raw\""};
  }

  static SourceSpec copy_source(SourceSpec source, Storage storage, const std::string& name_suffix,
                                size_t frame_count = 0) {
    source.name += name_suffix;
    source.storage = storage;
    source.frame_count = frame_count;
    return source;
  }

  void add_movie_jobs() {
    const auto add_dcp_job = [&](const char* name, const SourceSpec& movie, FrameSize size) {
      const std::string rgb_caps = "video/x-raw,format=BGRP,colorimetry=1:1:5:1,pixel-aspect-ratio=1/1,";
      jobs_.push_back(
          {name,
           "encode",
           {"", movie, dci_encoder_ + " ! image/x-jpc," + format_size(size), kFiles, size},
           make_decoding_limit(movie),
           RunSpec{"videoconvertscale", movie,
                   "videoconvertscale ! " + rgb_caps + format_size(size) + " ! " + dci_encoder_, kFiles, size}});
    };
    add_dcp_job("movie-dcp-2k", hd_movie_, shrink_size(1998, 1080));
    add_dcp_job("movie-dcp-4k", uhd_movie_, dcp_.size);
    jobs_.push_back({"movie-imf",
                     "encode",
                     {"", uhd_movie_, "cudaj2kenc profile=imf", kFiles},
                     make_decoding_limit(uhd_movie_),
                     RunSpec{"videoconvert", uhd_movie_,
                             "videoconvert ! video/x-raw,format=I422_10LE ! cudaj2kenc profile=imf", kFiles}});
  }

  void add_playback_jobs() {
    const std::string rgb_decoder = "cudaj2kdec ! video/x-raw,format=GBR_12LE," + format_size(dcp_.size);
    const std::string bgrx_caps = "video/x-raw,format=BGRx", sycc_caps = "video/x-raw,format=I420,colorimetry=1:4:7:1";
    const std::string nv12_caps = "video/x-raw,format=NV12," + format_size(hd_);
    const RunSpec full_size{"the full-size decode", dcp_, xyz_decoder_};
    const FrameSize half_size{dcp_.size.width / 2, dcp_.size.height / 2};
    jobs_.push_back({"dcp-bgrx",
                     "decode",
                     {"", dcp_, "cudaj2kdec ! " + bgrx_caps},
                     {.label = "a pinned copy over the bus", .source = dcp_, .kind = RunKind::download},
                     RunSpec{"videoconvert", dcp_, rgb_decoder + " ! videoconvert ! " + bgrx_caps}});
    jobs_.push_back(
        {"dcp-proxy-half",
         "decode",
         {"", dcp_, "cudaj2kdec reduce=1 ! " + sycc_caps, Storage::memory, half_size},
         full_size,
         RunSpec{"videoconvert", dcp_,
                 "cudaj2kdec reduce=1 ! video/x-raw,format=RGBx,colorimetry=sRGB ! videoconvert ! " + sycc_caps,
                 Storage::memory, half_size}});
    jobs_.push_back({"dcp-proxy-hd",
                     "decode",
                     {"", dcp_, "cudaj2kdec ! " + nv12_caps, Storage::memory, hd_},
                     full_size,
                     RunSpec{"videoconvertscale", dcp_, rgb_decoder + " ! videoconvertscale ! " + nv12_caps,
                             Storage::memory, hd_}});
    const RunSpec unsynchronized{"full speed", dcp_, "cudaj2kdec ! video/x-raw(memory:CUDAMemory)"};
    jobs_.push_back({"dcp-playback",
                     "decode",
                     {.label = "", .source = dcp_, .elements = unsynchronized.elements, .is_synchronized = true},
                     unsynchronized});
  }

  void add_image_jobs() {
    const FrameSize size = shrink_size(4096, 2160);
    const SourceSpec dpx{"dpx", Storage::image_files, size, GST_VIDEO_FORMAT_GBR_10LE, "", ".dpx"};
    const SourceSpec tiff{"tiff", Storage::image_files, size, GST_VIDEO_FORMAT_GBR_16LE, "", ".tif"};
    const SourceSpec png{"png", Storage::image_files, size, GST_VIDEO_FORMAT_GBR, "", ".png"};
    // The three file formats have different default transfer functions.
    const std::string encoder = "cudaj2kenc input-colorimetry=1:1:5:1 profile=";
    const auto add_job = [&](const char* name, const SourceSpec& source, const char* profile) {
      jobs_.push_back({name,
                       "encode",
                       {"", source, encoder + profile, kFiles},
                       {.label = "reading the files on all cores", .source = source, .kind = RunKind::file_reading}});
    };
    add_job("dpx-dcp", dpx, "dci");
    add_job("dpx-imf", dpx, "imf");
    add_job("tiff-dcp", tiff, "dci");
    add_job("png-dcp", png, "dci");
    jobs_.back().old_recipe = {.label = "pngdec",
                               .source = png,
                               .elements = "pngdec ! " + encoder + "dci",
                               .output = kFiles,
                               .source_element = "imagesequencesrc"};
  }

  void add_transport_jobs() {
    const std::string decoder = "cudaj2kdec ! video/x-raw(memory:CUDAMemory)";
    const SourceSpec lossless{"lossless", Storage::mxf, uhd_, GST_VIDEO_FORMAT_I422_10LE, "cudaj2kenc coder=classic"};
    const std::string lossless_recoder = decoder + " ! cudaj2kenc";
    jobs_.push_back({"mxf-lossless",
                     "recode",
                     {"", lossless, lossless_recoder, Storage::mxf},
                     {"the decoder", copy_source(lossless, Storage::memory, "-memory"), decoder},
                     RunSpec{"mxfdemux and mxfmux", copy_source(lossless, Storage::stock_mxf, "-stock"),
                             lossless_recoder, Storage::stock_mxf}});

    const SourceSpec lossy{"ht-files", kFiles, uhd_, GST_VIDEO_FORMAT_I422_10LE, "cudaj2kenc" + size_limit_};
    const std::string recoder = decoder + " ! " + lossy.encoder;
    const RunSpec limit{"recoding alone", lossy, recoder};
    jobs_.push_back({"mux-mxf",
                     "recode",
                     {"", lossy, recoder, Storage::mxf},
                     limit,
                     RunSpec{"mxfmux", lossy, recoder, Storage::stock_mxf}});
    jobs_.push_back({"demux-mxf",
                     "decode",
                     {"", copy_source(lossy, Storage::mxf, "-mxf"), decoder},
                     {"the decoder", copy_source(lossy, Storage::memory, "-memory"), decoder},
                     RunSpec{"mxfdemux", copy_source(lossy, Storage::stock_mxf, "-stock"), decoder}});
    jobs_.push_back({"mux-rtp", "recode", {"", lossy, recoder + " ! rtpj2kpay ! rtpj2kdepay", kFiles}, limit});
    jobs_.push_back({"mux-ts", "recode", {"", lossy, recoder + " ! mpegtsmux ! tsdemux", kFiles}, limit});
  }

  void add_conversion_jobs() {
    const char* const label = "no conversion";
    const auto add_encoding_job = [&](const char* name, const SourceSpec& source, GstVideoFormat coded_format,
                                      const std::string& encoder) {
      SourceSpec converted = source;
      converted.name += "-converted";
      converted.converted_format = coded_format;
      jobs_.push_back({name, "encode", {"", source, encoder}, {label, converted, encoder}});
    };
    add_encoding_job("convert-nv12-xyz", {"nv12", Storage::memory, dcp_.size, GST_VIDEO_FORMAT_NV12},
                     GST_VIDEO_FORMAT_GBR_12LE, dci_encoder_);
    add_encoding_job("convert-p010-422", {"p010", Storage::memory, uhd_, GST_VIDEO_FORMAT_P010_10LE},
                     GST_VIDEO_FORMAT_I422_10LE, "cudaj2kenc profile=imf coder=ht" + size_limit_);

    const std::string decoder = "cudaj2kdec ! video/x-raw(memory:CUDAMemory),format=";
    const SourceSpec ht{"ht", Storage::memory, uhd_, GST_VIDEO_FORMAT_I422_10LE, "cudaj2kenc" + size_limit_};
    const SourceSpec dci{"dci", Storage::memory, dcp_.size, dcp_.format, dci_encoder_};
    jobs_.push_back({"convert-422-bgrx", "decode", {"", ht, decoder + "BGRx"}, {label, ht, decoder + "I422_10LE"}});
    jobs_.push_back({"convert-xyz-nv12", "decode", {"", dci, decoder + "NV12"}, {label, dci, xyz_decoder_}});
  }

  void add_setting_jobs() {
    const std::string encoder = "cudaj2kenc" + size_limit_, field_encoder = encoder + " field-coding=separate";
    const std::string decoder = "cudaj2kdec ! video/x-raw(memory:CUDAMemory)";
    const SourceSpec raw{"i422", Storage::memory, uhd_, GST_VIDEO_FORMAT_I422_10LE};
    const SourceSpec coded{"ht", Storage::memory, uhd_, raw.format, encoder};
    const RunSpec encoding{"progressive and unscaled", raw, encoder}, decoding{encoding.label, coded, decoder};
    jobs_.push_back({"scale-encode",
                     "encode",
                     {"", raw, encoder + " ! image/x-jpc," + format_size(hd_), Storage::memory, hd_},
                     encoding});
    const FrameSize scaled_size = shrink_size(2560, 1440);  // No resolution level has this size.
    jobs_.push_back({"scale-decode",
                     "decode",
                     {"", coded, decoder + "," + format_size(scaled_size), Storage::memory, scaled_size},
                     decoding});

    SourceSpec fields = copy_source(raw, Storage::memory, "-fields");
    fields.is_interlaced = true;
    jobs_.push_back({"interlace-encode", "encode", {"", fields, field_encoder}, encoding});
    fields.name += "-ht";
    fields.encoder = field_encoder;
    jobs_.push_back({"interlace-decode", "decode", {"", fields, decoder}, decoding});

    jobs_.push_back(
        {"qfactor", "encode", {"", raw, "cudaj2kenc qfactor=85"}, {"a fixed step", raw, "cudaj2kenc qstep=0.01"}});
  }

  // A command is timed from its start to its exit, so its input lasts minutes. A DCP has a fixed frame size.
  void add_command_jobs() {
    const auto add_job = [&](const char* name, const char* direction, RunSpec recipe, size_t seconds,
                             const RunSpec& limit, Hashing hashing) {
      const SourceSpec source = recipe.source;
      recipe.kind = RunKind::command;
      RunSpec short_recipe = recipe;
      recipe.source = copy_source(source, source.storage, "-long",
                                  kFrameRate * (size_divisor_ == 1 ? seconds / duration_divisor_ : 3));
      short_recipe.source = copy_source(source, source.storage, "-short", kFrameRate);
      jobs_.push_back({name, direction, recipe, limit, std::nullopt, hashing, short_recipe});
    };
    add_job("cudaj2k-dcp-2k", "encode", {"", hd_movie_, "dcp", Storage::package, {1998, 1080}}, 300,
            make_decoding_limit(hd_movie_), Hashing::afterwards);
    add_job("cudaj2k-dcp-4k", "encode", {"", uhd_movie_, "dcp", Storage::package, {3996, 2160}}, 150,
            make_decoding_limit(uhd_movie_), Hashing::afterwards);
    const SourceSpec package{"package", Storage::package, {3996, 2160}, dcp_.format, dci_encoder_};
    add_job("cudaj2k-verify", "decode", {"", package, "verify"}, 300,
            {"the decoder", copy_source(package, Storage::memory, "-memory"), xyz_decoder_}, Hashing::concurrent);
    add_job("cudaj2k-transcode", "recode", {"", dcp_, "transcode", Storage::mxf}, 60,
            {"the transcoder", copy_source(dcp_, Storage::memory, "-memory"), "cudaj2ktranscode"}, Hashing::none);
  }

  static constexpr Storage kFiles = Storage::codestream_files;

  uint32_t size_divisor_, duration_divisor_;
  FrameSize hd_ = shrink_size(1920, 1080), uhd_ = shrink_size(3840, 2160);
  std::string size_limit_ = std::format(" max-frame-bytes={}", uhd_.width* uhd_.height / 4);  // 2 bits per pixel.
  std::string dci_encoder_ = "cudaj2kenc profile=dci";
  std::string xyz_decoder_ = "cudaj2kdec xyz=passthrough ! video/x-raw(memory:CUDAMemory),format=GBR_12LE";
  SourceSpec dcp_{"dcp", Storage::mxf, shrink_size(3996, 2160), GST_VIDEO_FORMAT_GBR_12LE, dci_encoder_};
  SourceSpec hd_movie_{"movie-hd", Storage::movie, hd_, GST_VIDEO_FORMAT_I420, "", "hd.mov"};
  SourceSpec uhd_movie_{"movie-uhd", Storage::movie, uhd_, GST_VIDEO_FORMAT_I420, "", "uhd.mov"};
  std::vector<WholeJob> jobs_;
};

}  // namespace

std::vector<WholeJob> make_whole_jobs(uint32_t size_divisor) { return JobListBuilder(size_divisor, 1).build_jobs(); }

std::vector<WholeJob> make_feature_jobs(uint32_t size_divisor) {
  constexpr uint32_t kDurationDivisor = 20;
  // These repeat the features of other jobs, or measure stock elements.
  constexpr auto kOmittedNames =
      std::to_array<std::string_view>({"movie-dcp-2k", "movie-dcp-4k", "movie-imf", "dcp-bgrx", "dcp-proxy-half",
                                       "dpx-imf", "mxf-lossless", "mux-rtp", "mux-ts", "cudaj2k-dcp-4k"});
  std::vector<WholeJob> jobs = JobListBuilder(size_divisor, kDurationDivisor).build_jobs();
  std::erase_if(jobs, [&](const WholeJob& job) { return std::ranges::contains(kOmittedNames, job.name); });
  for (WholeJob& job : jobs) job.old_recipe.reset();
  return jobs;
}

}  // namespace j2k::bench
