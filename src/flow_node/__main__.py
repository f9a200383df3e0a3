from zoo_ar.ros.process import run


def main() -> None:
    run("flow_node.node:FlowNode")


if __name__ == "__main__":
    main()
