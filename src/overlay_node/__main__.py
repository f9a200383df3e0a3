from zoo_ar.ros.process import run


def main() -> None:
    run("overlay_node.node:OverlayNode")


if __name__ == "__main__":
    main()
