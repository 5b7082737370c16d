// The characters that text in XML 1.0 may have.
#pragma once

#include <string>

namespace j2k::package {

// Returns `text` without invalid UTF-8 and without the characters that XML cannot hold. A carriage return is one of
// them, since parsers replace it.
std::string remove_non_xml_characters(const std::string& text);

}  // namespace j2k::package
