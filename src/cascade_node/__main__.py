from zoo_ar.ros.process import run


def main() -> None:
    run("cascade_node.node:CascadeNode")


if __name__ == "__main__":
    main()
