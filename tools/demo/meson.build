executable('cudaj2k-demo', 'demo.cpp', dependencies: gst_video_dep)
