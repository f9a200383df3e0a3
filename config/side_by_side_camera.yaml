# A USB stereo camera that gives both eyes in one double-width picture.
/**/hmd_driver:
  ros__parameters:
    source: /dev/video0
    layout: side_by_side
    width: 1280
    height: 480
    fps: 30
    pixel_format: MJPG
