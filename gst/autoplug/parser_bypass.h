// cudaj2kbypass: keeps jpeg2000parse out of the decoding chains that autopluggers build for cudaj2kdec.
//
// The parser ends a frame at any FF D9 bytes in a header, and strips a file's boxes. Autopluggers try every parser
// before any decoder, whatever the ranks. This element is a parser of higher rank that passes everything through
// unchanged, and makes the autoplugger try cudaj2kdec next. If another decoder would be chosen, or the stream is only
// parsed, it fails the change to READY, so that the autoplugger builds the chain that it would build without this
// plugin. Input that is already parsed is an exception: it only loses the parser.
#pragma once

#include <gst/gst.h>

namespace j2k {

GType get_parser_bypass_type();

}  // namespace j2k
