# A GitHub Actions workflow: copy it to .github/workflows/ and make "cohort" a required check.
name: cohort

# This event runs the base branch's workflow, so a pull request cannot edit the check or reach the
# token. The pull request's commits are fetched as data; nothing from them is checked out or run.
on:
  pull_request_target:
    types: [opened, synchronize, reopened, edited, labeled]

permissions:
  contents: read

jobs:
  cohort:
    runs-on: ubuntu-latest
    env:
      NUMBER: ${{ github.event.pull_request.number }}
      HEAD: ${{ github.event.pull_request.head.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git fetch origin "pull/$NUMBER/head"
      # Where your copy of Coordination installs from: a wheel's address, or git+https://...@TAG.
      - run: pipx install "${{ vars.COORDINATION_PACKAGE }}"
      - env:
          COORDINATION_TOKEN: ${{ secrets.COORDINATION_TOKEN }}
          EXEMPT: ${{ contains(github.event.pull_request.labels.*.name, 'docs-only') && 'docs-only' || '' }}
        run: >
          coordination cohort check --url "${{ vars.COORDINATION_URL }}" --workspace web
          --change "pr-$NUMBER" --base "origin/$GITHUB_BASE_REF" --head "$HEAD"
          ${EXEMPT:+--exempt "$EXEMPT"}
