from zoo_ar.ros.process import run


def main() -> None:
    run("posture_node.node:PostureNode")


if __name__ == "__main__":
    main()
