// The cases that read one file.
#pragma once

#include "tests/support/gst/element_main.h"

namespace j2k::test {

void add_file_format_tests(TCase* tests);

}  // namespace j2k::test
