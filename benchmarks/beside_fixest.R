# Rscript beside_fixest.R PEER RUNS FILE prints the seconds taken, and the effect of the new build.
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.numeric(arguments[2])
input <- file(arguments[3], "rb")
column <- function() readBin(input, "integer", n)
runs <- data.frame(
  score = column(), player = column(),
  build = factor(column()), device = factor(column()), mode = factor(column()), quit = column()
)
close(input)
runs$y <- log(runs$score + 0.5)

peers <- list(
  fixest = function() {
    for (model in c(y ~ build, y ~ device, y ~ mode, y ~ build + device + mode,
                    y ~ build + device + mode | player)) {
      fit <- feols(model, runs, vcov = ~player, lean = TRUE, nthreads = 0, notes = FALSE)
    }
    coef(fit)
  },
  lme4 = function() {
    quick <- lmerControl(calc.derivs = FALSE)
    fixef(lmer(y ~ build + device + mode + (1 | player), runs, control = quick))
  },
  survival = function() {
    model <- Surv(score, quit == 0) ~ build + device + mode + strata(player)
    coef(coxph(model, runs, control = coxph.control(timefix = FALSE), y = FALSE))
  }
)
suppressMessages(library(arguments[1], character.only = TRUE))
seconds <- system.time(effects <- peers[[arguments[1]]]())[["elapsed"]]
cat(seconds, format(effects[["build1"]], digits = 12))
