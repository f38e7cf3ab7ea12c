# A workflow for a project that has hwpgo as a submodule in the folder `hwpgo`.
name: Optimized build
on:
  push:
    tags: ['*']

jobs:
  optimize:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - id: hwpgo
        uses: ./hwpgo
        with:
          build: make -j4
          train: ./app typical-input
      - uses: actions/upload-artifact@v4
        with:
          name: app-${{ steps.hwpgo.outputs.kept }}
          path: |
            app
            ${{ steps.hwpgo.outputs.folder }}
