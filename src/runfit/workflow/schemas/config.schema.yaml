$schema: https://json-schema.org/draft/2020-12/schema
description: The config of a runfit workflow, with every default.
type: object
additionalProperties: false
required: [datasets]
properties:
  seed: {type: integer, minimum: 0, maximum: 4294967295, default: 2011, description: The seed of every simulation.}
  output: {type: string, minLength: 1, default: results, description: The folder for results.}
  keep_snapshots: {type: integer, minimum: 1, description: How many snapshots `runfit rerun` keeps. Unset keeps all.}
  datasets: {type: array, minItems: 1, items: {$ref: "#/$defs/dataset"}}

$defs:
  text: {type: string, minLength: 1}
  names: {type: array, uniqueItems: true, items: {$ref: "#/$defs/text"}}
  value: {type: [string, number, boolean, "null"]}
  values: {type: array, items: {type: [string, number, boolean]}}
  conditions:
    type: object
    additionalProperties:
      type: [string, number, boolean, "null", array, object]
      items: {$ref: "#/$defs/value"}
      additionalProperties: false
      properties:
        not: {type: [string, number, boolean, "null", array], items: {$ref: "#/$defs/value"}}
        min: {type: [number, string]}
        max: {type: [number, string]}

  dataset:
    type: object
    additionalProperties: false
    required: [name, kind, files, columns]
    properties:
      name: {$ref: "#/$defs/text", description: The folder under `output`.}
      kind: {enum: [scores, streaks, attempts], description: "One row is a run, a streak or an attempt."}
      files:
        description: Paths or globs. A mapping is downloaded to `path` when that is missing.
        type: array
        minItems: 1
        items:
          type: [string, object]
          additionalProperties: false
          required: [path, url, sha256]
          properties:
            path: {$ref: "#/$defs/text"}
            url: {type: string, pattern: "^https?://"}
            sha256: {type: string, pattern: "^[0-9a-fA-F]{64}$"}
      columns:
        description: The file's column for each role.
        type: object
        additionalProperties: false
        properties:
          score: {$ref: "#/$defs/text"}
          cause: {$ref: "#/$defs/text"}
          player: {$ref: "#/$defs/text"}
          time: {$ref: "#/$defs/text"}
          length: {$ref: "#/$defs/text"}
          unfinished: {$ref: "#/$defs/text"}
          made: {$ref: "#/$defs/text"}
          session: {$ref: "#/$defs/text"}
          order: {$ref: "#/$defs/text"}
          level: {$ref: "#/$defs/text"}
          tries: {$ref: "#/$defs/text"}

      # Reading
      format: {enum: [csv, json, jsonl, parquet, xlsx, keyvalue, text], description: "Overrides the format, which follows from the content."}
      encoding: {$ref: "#/$defs/text", description: Overrides the text encoding.}
      separator: {type: string, minLength: 1, maxLength: 1, description: Overrides the separator of fields.}
      decimal: {enum: [".", ","], description: "The decimal mark, where numbers such as 1,234 leave it open."}
      date_order: {enum: [day-first, month-first, year-first], description: Settles dates such as 03/04/2011.}
      time_format: {type: string, pattern: "^(unix|apple|ticks|filetime|spreadsheet)$|%", description: "How times are written: unix, apple, ticks, filetime, spreadsheet, or a layout such as %Y%m%d%H."}
      records: {$ref: "#/$defs/text", description: The array of a JSON document.}
      sheet: {$ref: "#/$defs/text", description: The sheet of a workbook.}
      pattern: {$ref: "#/$defs/text", description: "For free text, a regular expression whose named groups are the columns."}
      header: {$ref: "#/$defs/names", description: Column names for files that have none.}

      # Rows
      id: {$ref: "#/$defs/names", default: [], description: Rows that agree on these columns are one run.}
      where: {$ref: "#/$defs/conditions", default: {}, description: Keep only rows that meet all these conditions.}
      recode:
        description: "Per column, patterns that match a whole label, and their replacements."
        type: object
        default: {}
        additionalProperties: {type: object, additionalProperties: {type: [string, number]}}
      max_rejected: {type: number, minimum: 0, maximum: 1, default: 0.05, description: The share of bad rows in a file that stops the run.}

      # Scores and attempts
      groups: {$ref: "#/$defs/names", default: [], description: Columns to compare.}
      baseline:
        description: "Per grouping, the group that the others are set against. By default the largest."
        type: object
        default: {}
        additionalProperties: {type: [string, number, boolean]}

      # Scores
      better: {enum: [higher, lower], default: higher, description: "Which scores are good; lower for races and golf."}
      one_player: {type: boolean, default: false, description: "Every run is one player's, though no column says so."}
      self_reported: {type: boolean, default: false, description: Players chose which scores to share.}
      published: {type: boolean, default: false, description: Also fit White's 2011 hierarchy.}
      censored:
        description: The condition for runs that were cut short with the player alive, or a list of such causes.
        type: [array, object]
        default: []
        if: {type: array}
        then: {$ref: "#/$defs/values"}
        else: {$ref: "#/$defs/conditions"}
      won: {$ref: "#/$defs/conditions", default: {}, description: The condition for runs that finished the game.}
      resolution: {type: number, minimum: 0, description: The step between scores; 0 for unrounded ones. By default their greatest common step.}
      min_score: {type: number, minimum: 0, description: Lower scores were never recorded.}
      max_score: {type: number, exclusiveMinimum: 0, description: Higher scores are impossible.}
      tail_threshold: {type: number, minimum: 0, description: Where the tail starts. By default it is chosen from the data.}
      obstacle_frequencies:
        description: "Per cause, how often its obstacle appears, as shares or counts."
        type: object
        default: {}
        additionalProperties: {type: number, exclusiveMinimum: 0}
      test_samples: {type: integer, minimum: 999, maximum: 99999, default: 999, description: Simulated samples in a fit test of the whole data set.}

      # Streaks and attempts
      zeros_recorded: {type: boolean, description: Whether a list of streaks has one length per miss.}
      hits: {$ref: "#/$defs/values", default: [], description: Spellings of a success.}
      misses: {$ref: "#/$defs/values", default: [], description: Spellings of a failure.}
      prior: {type: array, minItems: 2, maxItems: 2, items: {type: number, exclusiveMinimum: 0}, default: [1, 1], description: The beta prior on a player's chance of success.}
      next_attempts: {type: integer, minimum: 1, maximum: 1000000, default: 100, description: The number of attempts that the forecast of streaks looks ahead.}
      target_length: {type: integer, minimum: 1, maximum: 10000, default: 10, description: The streak whose chance is forecast for each player.}

      # Presentation
      title: {type: string, description: The report's heading. By default the name.}
      description: {type: string, default: "", description: "A line under the heading, such as the source of the data."}
      simulated: {type: boolean, default: false, description: Label the report as simulated.}
      unit: {type: string, default: "", description: "The unit of scores, such as m."}
      labels: {type: object, default: {}, additionalProperties: {type: string}, description: What the report calls `score` and each grouping.}
