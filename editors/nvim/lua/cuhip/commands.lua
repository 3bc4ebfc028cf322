-- `:Cuhip`. Most subcommands go to the server, which asks for whatever their words leave open.

local server = require('cuhip.server')

local M = {}

---@class cuhip.Subcommand
---@field run fun(words: string[])
---@field complete? fun(lead: string): string[]

---@param message string
local function fail(message)
  vim.notify('cuhip: ' .. message, vim.log.levels.ERROR)
end

---@return vim.lsp.Client?
local function current_client()
  local client = server.client_of(0)
  if not client then
    fail('the server is not attached to this buffer. See :checkhealth cuhip')
  end
  return client
end

---@param client vim.lsp.Client
---@param name string
---@param argument table
local function execute(client, name, argument)
  local command = { command = 'cuhip.' .. name, arguments = { argument } }
  client:request('workspace/executeCommand', command, function(failure)
    if failure then
      server.show_failure(client, command.command, failure)
    end
  end)
end

---@param name string
---@param answers? table
local function at_cursor(name, answers)
  local client = current_client()
  if client then
    execute(client, name, vim.tbl_extend('error', server.cursor(client), answers or {}))
  end
end

---For a command that needs no source in sight.
---@return vim.lsp.Client?
local function any_client()
  local client = server.any_client()
  if not client then
    fail('the server did not start. See :checkhealth cuhip')
  end
  return client
end

---@param words string[]
local function port(words)
  if not words[1] then
    return at_cursor('portFile')
  end
  if words[1] == 'headers' then
    return at_cursor('portHeaders')
  end
  if words[1] ~= 'workspace' and words[1] ~= 'single-source' then
    return fail(('`%s` is not one of: headers, workspace, single-source'):format(words[1]))
  end
  local client = any_client()
  if client then
    require('cuhip.workspace').port(client, words[1] == 'single-source')
  end
end

---@param path? string
---@param kernel? string
local function open_built_file(path, kernel)
  local client = path and any_client()
  if not path or not client then
    return
  end
  execute(
    client,
    'openBuiltFile',
    { uri = vim.uri_from_fname(vim.fs.abspath(path)), kernel = kernel }
  )
end

---@param words string[]
---@param first integer
---@return string?
local function text_from(words, first)
  return words[first] and table.concat(words, ' ', first)
end

---@param choices string[]
---@return fun(lead: string): string[]
local function one_of(choices)
  return function(lead)
    return vim.tbl_filter(function(choice)
      return vim.startswith(choice, lead)
    end, choices)
  end
end

---@type table<string, cuhip.Subcommand>
local subcommands = {
  port = { run = port, complete = one_of({ 'headers', 'workspace', 'single-source' }) },
  check = {
    run = function()
      local client = any_client()
      if client then
        require('cuhip.workspace').check(client)
      end
    end,
  },
  clear = {
    run = function()
      for _, client in ipairs(vim.lsp.get_clients({ name = 'cuhip' })) do
        execute(client, 'clearFindings', vim.empty_dict())
      end
      require('cuhip.findings').clear()
    end,
  },
  rule = {
    run = function(words)
      local found = vim.iter(vim.diagnostic.get(0, { lnum = vim.fn.line('.') - 1 }))
      local own = found:find(function(diagnostic)
        return diagnostic.source == 'cuhip'
      end)
      local name = words[1] or own and own.code
      if not name then
        return fail('this line has no finding. Name a rule')
      end
      local client = any_client()
      if client then
        execute(client, 'showRule', { rule = name })
      end
    end,
  },
  cancel = {
    run = function()
      require('cuhip.workspace').cancel()
    end,
  },
  asm = {
    run = function(words)
      at_cursor('showAssembly', { target = words[1] })
    end,
    complete = one_of({ 'all', 'sm_', 'compute_', 'gfx' }),
  },
  compare = {
    run = function(words)
      local of_loop = words[1] == 'loop' and table.remove(words, 1) and true or nil
      at_cursor('compare', { with = words[1], other = text_from(words, 2), loop = of_loop })
    end,
    complete = one_of({ 'pinned', 'saved', 'kernel', 'target', 'loop' }),
  },
  peak = {
    run = function(words)
      at_cursor('goToPeak', { target = words[1] })
    end,
    complete = one_of({ 'sm_', 'gfx' }),
  },
  pressure = {
    run = function()
      at_cursor('showPressure')
    end,
  },
  sweep = {
    run = function(words)
      local client = current_client()
      if client then
        local argument =
          vim.tbl_extend('error', server.cursor(client), { values = text_from(words, 1) })
        require('cuhip.workspace').sweep(client, argument)
      end
    end,
  },
  pin = {
    run = function()
      at_cursor('pin')
    end,
  },
  targets = {
    run = function(words)
      at_cursor('selectTargets', { targets = words[1] and words })
    end,
    complete = one_of({ 'sm_', 'compute_', 'gfx' }),
  },
  instantiate = {
    run = function(words)
      at_cursor('instantiate', { arguments = text_from(words, 1) })
    end,
  },
  launch = {
    run = function(words)
      at_cursor('setLaunch', { arguments = text_from(words, 1) })
    end,
  },
  flags = {
    run = function(words)
      at_cursor(words[1] == 'add' and 'editFlags' or 'showFlags')
    end,
    complete = one_of({ 'add' }),
  },
  install = {
    run = function()
      local client = any_client()
      if client then
        execute(client, 'installNvcc', vim.empty_dict())
      end
    end,
  },
  compile = {
    run = function()
      at_cursor('compile')
    end,
  },
  open = {
    run = function(words)
      if words[1] then
        open_built_file(words[1], text_from(words, 2))
      else
        vim.ui.input({ prompt = 'Built file: ', completion = 'file' }, open_built_file)
      end
    end,
    complete = function(lead)
      return vim.tbl_map(function(path)
        return vim.fn.escape(path, ' \\')
      end, vim.fn.getcompletion(lead, 'file'))
    end,
  },
  hints = {
    run = function()
      local client = current_client()
      if client then
        require('cuhip.hints').toggle(client)
      end
    end,
  },
  restart = { run = server.restart },
  log = {
    run = function()
      vim.cmd.split(vim.fn.fnameescape(vim.lsp.log.get_filename()))
    end,
  },
}

local names = vim.fn.sort(vim.tbl_keys(subcommands))

---@param words string[]
function M.run(words)
  local subcommand = subcommands[words[1] or 'asm']
  if subcommand then
    subcommand.run(vim.list_slice(words, 2))
  else
    fail(('`%s` is not one of: %s'):format(words[1], table.concat(names, ', ')))
  end
end

---@param lead string the word being completed
---@param line string the whole command line
---@return string[]
function M.complete(lead, line)
  local name = line:match('Cu%a*%s+(%S+)%s')
  if not name then
    return one_of(names)(lead)
  end
  local complete = subcommands[name] and subcommands[name].complete
  return complete and complete(lead) or {}
end

return M
