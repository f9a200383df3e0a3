# Vuzix Wrap 920AR: two cameras on one USB 2 hub, and a display that stretches each half.
# Replace the devices with your unit's links under /dev/v4l/by-id/, which survive a replug.
/**/hmd_driver:
  ros__parameters:
    source: /dev/video0
    right_source: /dev/video2
    width: 640
    height: 480
    fps: 20
    pixel_format: YUYV
    tracker: wrap920

/**/overlay_node:
  ros__parameters:
    display: fullscreen
    stretched: true
