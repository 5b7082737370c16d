subdir('support')
subdir('unit')
subdir('integration/codec')
subdir('integration/library')
subdir('integration/element')
if has_image_source
  subdir('integration/image_source')
endif
if has_packages
  subdir('integration/mxf')
  subdir('integration/mxf_element')
  subdir('integration/package')
endif
if has_tool
  subdir('integration/tool')
  subdir('integration/verify')
endif
subdir('integration/rtp')
subdir('integration/transport')
subdir('integration/farm')
subdir('fuzz')
subdir('docs')
