#include "container/package/xml_text.h"

#include <pugixml.hpp>

namespace j2k::package {

std::string remove_non_xml_characters(const std::string& text) {
  std::wstring characters = pugi::as_wide(text);  // It skips invalid bytes.
  std::erase_if(characters, [](wchar_t code) {
    const bool is_allowed = code == '\t' || code == '\n' || (code >= 0x20 && code <= 0xD7FF) ||
                            (code >= 0xE000 && code <= 0xFFFD) || (code >= 0x10000 && code <= 0x10FFFF);
    return !is_allowed;
  });
  return pugi::as_utf8(characters);
}

}  // namespace j2k::package
