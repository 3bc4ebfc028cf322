-- The port and the check of a whole project. Open buffers are edited here, and the server writes
-- the other files, so that hundreds of them need not be loaded.

local files = require('cuhip.files')
local findings = require('cuhip.findings')
local preview = require('cuhip.preview')
local server = require('cuhip.server')

local M = {}

---Stops the last command, if that is still running.
---@type fun()?
local cancel

---The `b:changedtick` of each buffer whose text the server last got through `cuhip/buffers`.
---@type table<integer, integer>
local ticks_sent = {}

---@param client vim.lsp.Client
---@param name string
---@param argument table
---@param show fun(progress: string)
---@param finish fun(result: any) Neovim does not call it for a command that was cancelled.
local function run(client, name, argument, show, finish)
  local token = 'cuhip.nvim/' .. vim.uv.hrtime()
  vim.api.nvim_create_autocmd('LspProgress', {
    callback = function(event)
      local step = event.data.params.token == token and event.data.params.value
      if step and step.kind ~= 'end' then
        show(('%s… %s'):format(step.title, step.message or ''))
      end
      return step and step.kind == 'end'
    end,
  })
  cancel = function()
    client:notify('window/workDoneProgress/cancel', { token = token })
  end
  local is_file = vim.bo.buftype == '' and vim.lsp.buf_is_attached(0, client.id)
  argument.uri = argument.uri
    or is_file and vim.uri_from_bufnr(0)
    or vim.uri_from_fname(vim.fn.getcwd())
  local params = { command = 'cuhip.' .. name, arguments = { argument }, workDoneToken = token }
  client:request('workspace/executeCommand', params, function(failure, result)
    finish(result)
    if failure then
      server.show_failure(client, params.command, failure)
    end
  end)
end

---@param client vim.lsp.Client
---@param is_single_source boolean
function M.port(client, is_single_source)
  preview.close()
  local page
  local function show(progress)
    preview.write(page, { progress })
  end
  run(client, 'portWorkspace', { singleSource = is_single_source }, show, function(result)
    preview.close(page)
    -- It is false where there was nothing to port, and there may still be warnings.
    if type(result) == 'boolean' then
      findings.show(client)
    end
  end)
  page = preview.open(cancel --[[@as fun()]])
end

---@param client vim.lsp.Client
function M.check(client)
  local function show(progress)
    vim.api.nvim_echo({ { 'cuhip: ' .. progress } }, false, {})
  end
  run(client, 'checkWorkspace', {}, show, function(result)
    if result then
      findings.show(client)
    end
  end)
end

---The table itself shows how far it is.
---@param client vim.lsp.Client
---@param argument table
function M.sweep(client, argument)
  run(client, 'sweep', argument, function() end, function() end)
end

function M.cancel()
  preview.close()
  if cancel then
    cancel()
  end
end

---@return table<string, integer>
local function loaded_buffers_by_path()
  local buffers = {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].buftype == '' then
      buffers[vim.api.nvim_buf_get_name(buffer)] = buffer
    end
  end
  return buffers
end

---Answers `cuhip/buffers`.
---@param question { uris: string[] }
---@return { uri: string, text: string }[]
function M.buffers(question)
  local loaded, found = loaded_buffers_by_path(), {}
  ticks_sent = {}
  for _, uri in ipairs(question.uris) do
    local buffer = loaded[vim.uri_to_fname(uri)]
    if buffer then
      local ending = ({ dos = '\r\n', mac = '\r' })[vim.bo[buffer].fileformat] or '\n'
      local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
      ticks_sent[buffer] = vim.b[buffer].changedtick
      table.insert(found, { uri = uri, text = table.concat(lines, ending) .. ending })
    end
  end
  return found
end

---@param buffer? integer
---@param version integer|vim.NIL|nil
---@return string?
local function obstacle(buffer, version)
  if not buffer then
    return 'was closed'
  end
  local is_same = type(version) == 'number' and vim.lsp.util.buf_versions[buffer] == version
    or type(version) ~= 'number' and ticks_sent[buffer] == vim.b[buffer].changedtick
  return not is_same and 'has changed' or not vim.bo[buffer].modifiable and 'is locked' or nil
end

---A buffer that had no unsaved changes is written, so that it agrees with the closed files.
---@param client vim.lsp.Client
---@param buffer integer
---@param change lsp.TextDocumentEdit
local function edit_buffer(client, buffer, change)
  local was_modified = vim.bo[buffer].modified
  files.edit(client, buffer, change.edits)
  if not was_modified then
    vim.api.nvim_buf_call(buffer, function()
      -- A formatter on save would make changes that the preview did not show.
      local is_written, cause = pcall(vim.api.nvim_command, 'silent noautocmd write')
      if not is_written then
        vim.notify('cuhip: ' .. cause, vim.log.levels.WARN)
      end
    end)
  end
end

---Answers `cuhip/applyPort`: with all of the edit, or none of it.
---@param params lsp.ApplyWorkspaceEditParams
---@param client_id integer
---@return lsp.ApplyWorkspaceEditResult
function M.apply(params, client_id)
  local client, loaded = assert(vim.lsp.get_client_by_id(client_id)), loaded_buffers_by_path()
  local changes = params.edit.documentChanges --[[@as lsp.TextDocumentEdit[] ]]
  for _, change in ipairs(changes) do
    local path = vim.uri_to_fname(change.textDocument.uri)
    local cause = obstacle(loaded[path], change.textDocument.version)
    if cause then
      return { applied = false, failureReason = ('%s %s'):format(path, cause) }
    end
  end
  for _, change in ipairs(changes) do
    edit_buffer(client, loaded[vim.uri_to_fname(change.textDocument.uri)], change)
  end
  return { applied = true }
end

return M
