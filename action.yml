name: linkcheck
description: Check the links in a repository's documents, or on a site, and show each broken one beside its line.
branding:
  icon: link
  color: blue

inputs:
  command:
    description: check, for files, folders and lists; or site.
    default: check
  args:
    description: What to check, and any options, quoted as in a shell. Nothing in them is expanded or run.
    default: .
  fail:
    description: Whether broken links fail the step. A wrong call or an incomplete run always does.
    default: "true"
  working-directory:
    description: Where to run.
    default: .

outputs:
  exit-code:
    description: 0 if nothing is broken, 1 if something is, 2 for a wrong call, 3 for an incomplete run.
    value: ${{ steps.check.outputs.exit-code }}
  report:
    description: The path of the report in Markdown, which is also the job's summary.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/linkcheck"
        python="$RUNNER_TEMP/linkcheck/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$RUNNER_TEMP/linkcheck/Scripts/python.exe"; fi
        cd "$GITHUB_ACTION_PATH"
        "$python" -I -m pip install --quiet --disable-pip-version-check ".[pdf]"
        echo "python=$python" >> "$GITHUB_OUTPUT"
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FAIL: ${{ inputs.fail }}
      run: |
        "$PYTHON" -P -m linkcheck.cli.action
