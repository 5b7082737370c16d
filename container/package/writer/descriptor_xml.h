// An MXF descriptor as RegXML (ST 2001-1), for the EssenceDescriptorList of an IMF CPL.
#pragma once

#include "container/mxf/metadata_set.h"
#include "container/package/writer/xml_builder.h"

namespace j2k::package {

// `descriptor` was written by mxf::Writer, so the size of each value matches its type.
void append_descriptor_xml(XmlBuilder parent, const mxf::MetadataSet& descriptor);

}  // namespace j2k::package
