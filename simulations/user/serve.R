# Answers the requests of r.py. The global environment belongs to the user's file alone.
local(envir = new.env(parent = baseenv()), {
  input <- file("stdin", "rb")
  fresh <- list() # the global variables, as the file left them
  effects <- list() # the statements of the file that are no assignments

  say <- function(...) {
    while (sink.number() > 0) sink()
    fields <- gsub("[[:space:]]+", " ", enc2utf8(c(...)))
    writeLines(paste0("\n\036rcls\t", paste(fields, collapse = "\t")), useBytes = TRUE)
  }

  read_file <- function(path) {
    set.seed(0)
    setwd(dirname(path)) # so that it finds its helpers
    if (!l10n_info()[["UTF-8"]]) { # or source() stops at the first accent
      for (name in c("C.UTF-8", "en_US.UTF-8")) {
        if (nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", name)))) break
      }
    }
    source(path, encoding = "UTF-8")
    assigns <- function(line) is.call(line) && deparse(line[[1]])[1] %in% c("<-", "=")
    effects <<- Filter(Negate(assigns), as.list(parse(path, encoding = "UTF-8")))
    fresh <<- as.list(globalenv(), all.names = TRUE)
    fresh$.Random.seed <<- NULL
  }

  start_afresh <- function() {
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    list2env(fresh, globalenv())
  }

  # A hash of the function, of all that it may refer to, and of the versions of R's packages.
  describe <- function(name) {
    functions <- names(Filter(is.function, fresh))
    if (!name %in% functions) {
      stop("it has no function ", name, ". It defines: ", toString(sort(functions)))
    }
    arguments <- names(formals(fresh[[name]]))
    if (length(arguments) < 3 && !"..." %in% arguments) stop(name, " must take X, y and d.")
    used <- c(name, grep("[^[:alnum:]_]", functions, value = TRUE)) # methods and operators too
    repeat {
      code <- unlist(lapply(Filter(is.function, fresh[used]), deparse))
      words <- unlist(strsplit(code, "[^[:alnum:]._]+"))
      more <- setdiff(intersect(words, names(fresh)), used)
      if (length(more) == 0) break
      used <- c(used, more)
    }
    # A package that is named inside a function is not loaded before the first fit.
    code <- paste(code, collapse = " ")
    call <- "(library|require|requireNamespace)\\(\"?\\K[[:alnum:].]+|[[:alnum:].]+(?=::)"
    named <- regmatches(code, gregexpr(call, code, perl = TRUE))[[1]]
    packages <- sort(union(loadedNamespaces(), intersect(named, .packages(all.available = TRUE))))
    own <- !sapply(packages, utils::packageDescription, fields = "Priority") %in% "base"
    versions <- sapply(packages[own], utils::packageDescription, fields = "Version")
    versions <- c(as.character(getRversion()), unlist(versions))
    writeBin(serialize(list(fresh[used], effects, versions), NULL), path <- tempfile())
    say("hash", tools::md5sum(path))
    unlink(path)
    Map(say, "version", c("R", sprintf("R's %s", packages[own])), versions)
  }

  read_numbers <- function(count, mode) {
    as.vector(readBin(input, "double", count, endian = "little"), mode)
  }

  fit <- function(name, shape, modes, d, seed, settings) {
    X <- matrix(read_numbers(prod(shape), modes[1]), shape[1])
    y <- read_numbers(shape[1], modes[2])
    set.seed(seed)
    call <- as.call(c(as.name(name), quote(X), quote(y), quote(d), settings))
    result <- eval(call, list(X = X, y = y, d = d), globalenv())
    if (!is.list(result) || is.data.frame(result)) result <- list(basis = result)
    if (is.null(result[["basis"]])) stop("The result is neither a matrix nor a list with a basis.")
    for (part in intersect(c("basis", "dimension_pvalues", "predictor_pvalues"), names(result))) {
      values <- as.matrix(result[[part]])
      if (is.complex(values)) values <- ifelse(Im(values) == 0, Re(values), NaN)
      if (!is.numeric(values)) stop("The ", part, " is not made of numbers.")
      digits <- paste(sprintf("%a", as.double(values)), collapse = " ")
      say("array", part, paste(dim(values), collapse = " "), digits)
    }
  }

  # A call of stop() outside R's own packages, and outside this file, is meant by its author.
  report_error <- function(condition) {
    stops <- which(vapply(sys.calls(), function(call) identical(call[[1]], quote(stop)), TRUE))
    caller <- if (length(stops)) sys.frame(sys.parents()[max(stops)]) else .BaseNamespaceEnv
    is_ours <- identical(parent.env(caller), server)
    is_meant <- !is_ours && !environmentName(topenv(caller)) %in% c("base", "stats", "methods")
    call <- conditionCall(condition)
    place <- if (is.call(call) && !is_ours) paste0(" (in ", deparse(call)[1], ")")
    say(if (is_meant) "stop" else "error", paste0(conditionMessage(condition), place))
  }

  report_warning <- function(condition) {
    say("warning", conditionMessage(condition))
    invokeRestart("muffleWarning")
  }

  server <- environment()
  while (length(request <- readBin(input, "character"))) {
    Encoding(request) <- "UTF-8"
    tryCatch(
      withCallingHandlers(eval(str2lang(request)), error = report_error, warning = report_warning),
      error = function(condition) say("error", conditionMessage(condition))
    )
    say("done")
    flush(stdout())
  }
})
