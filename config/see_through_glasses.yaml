# Optical see-through glasses in side-by-side mode, tracked by XRLinuxDriver, with a camera on top.
# Set display_fov to your glasses' horizontal field of view, not the diagonal that makers quote.
/**/hmd_driver:
  ros__parameters:
    source: /dev/video0
    tracker: xrlinuxdriver

/**/overlay_node:
  ros__parameters:
    display: fullscreen
    see_through: true
    display_fov: 40
    eye_distance: 0.063
