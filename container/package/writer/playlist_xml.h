// The CPL of a new package.
#pragma once

#include "container/package/writer/package_contents.h"

namespace j2k::package {

// `issue_date` is an xs:dateTime.
std::string make_dcp_playlist(const PackageContents& contents, const mxf::Uuid& id, const std::string& issue_date);
std::string make_imf_playlist(const PackageContents& contents, const mxf::Uuid& id, const std::string& issue_date);

}  // namespace j2k::package
