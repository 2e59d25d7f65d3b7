version: "2"

run:
  timeout: 30m # it runs at the lowest priority, beside the tests

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usetesting
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: cmd > harness > osworld, macos > agent > tasks, results.
    depguard:
      rules:
        formats:
          files: ["${config-path}/tasks/**", "${config-path}/results/**", "!$test"]
          deny:
            - { pkg: bench/agent, desc: the formats depend on nothing above them }
            - { pkg: bench/osworld, desc: the formats depend on nothing above them }
            - { pkg: bench/macos, desc: the formats depend on nothing above them }
            - { pkg: bench/harness, desc: the formats depend on nothing above them }
        agent:
          files: ["${config-path}/agent/**", "!$test"]
          deny:
            - { pkg: bench/osworld, desc: an agent cannot tell which computer it drives }
            - { pkg: bench/macos, desc: an agent cannot tell which computer it drives }
            - { pkg: bench/harness, desc: the harness runs agents and not the other way }
        loop:
          files: ["${config-path}/agent/loop/**", "${config-path}/agent/perceive/**", "!$test"]
          deny:
            - { pkg: bench/agent/browser, desc: the loop knows no platform }
            - { pkg: bench/agent/pyautogui, desc: the loop knows no platform }
        platforms:
          files: ["${config-path}/osworld/**", "${config-path}/macos/**", "!$test"]
          deny:
            - { pkg: bench/harness, desc: the harness uses platforms and not the other way }
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
