# Scores the crew and shows what would change on each pull request, and deploys from main.
# It signs in to AWS by OIDC, and needs three repository variables, which docs/upgrades.md in agentcore-support-crew explains:
#   CREW_PACKAGE     where to install support-crew from. {release} stands for `release` in crew.toml
#   AWS_CHECK_ROLE   the ARN of a role that may call the models and read the stacks
#   AWS_DEPLOY_ROLE  the ARN of a role that may assume the CDK's roles
name: Support crew

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
%schedule
permissions:
  contents: read
  id-token: write

env:
  STAGE: "%stage"
  REGION: "%region"
  CREW_PACKAGE: ${{ vars.CREW_PACKAGE }}

# A deploy is never cancelled half-way, and commits are deployed in order.
concurrency:
  group: support-crew-${{ github.event_name == 'schedule' && 'pull' || github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
%install
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.AWS_CHECK_ROLE }}
          aws-region: ${{ env.REGION }}
      # This calls real models, and runs your tools with the settings of the first stage that is not production.
      # It reads cases.csv, and the folder cases if there is one.
      - run: support-crew eval cases* --bedrock --floor 0.8
      - run: npx --yes aws-cdk@2 diff --app "support-crew synth" --context "stage=$STAGE" --method template

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # Give this environment required reviewers, and a deploy waits until one of them has approved it.
    environment: "%stage"
    steps:
%install
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.AWS_DEPLOY_ROLE }}
          aws-region: ${{ env.REGION }}
      - run: npx --yes aws-cdk@2 deploy --all --app "support-crew synth" --context "stage=$STAGE" --require-approval never
