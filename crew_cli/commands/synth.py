"""`support-crew synth`: the CDK app under a name that is the same on every machine."""

import os


def synth() -> None:
    """Write the project's CloudFormation templates to cdk.out. A project's cdk.json runs this."""
    os.environ.setdefault("CDK_OUTDIR", "cdk.out")  # Before the import, which starts the process that reads it.
    from stacks.crew import main

    main()
