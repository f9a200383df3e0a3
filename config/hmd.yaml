# The graph's parameters. Copy this file, edit it, and start with params_file:=your.yaml.
# docs/reference.md lists every parameter with its default. Launch arguments win over this file.
/**/hmd_driver:
  ros__parameters:
    source: sim

/**/overlay_node:
  ros__parameters:
    display: auto
