// The HTML report of `cudaj2k verify`: one file, with no script and no link to another.
#pragma once

#include <string>

#include "tools/cudaj2k/verify/verification.h"

namespace j2k::tool {

std::string make_html_report(const Verification& verification);

}  // namespace j2k::tool
