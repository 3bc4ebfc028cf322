-- Keeps buffers in step with a port: its edits, and the files that the server writes itself.

local server = require('cuhip.server')

local M = {}

---Neovim ends an undo step only at a typed key, so an edit would join the change before or after it.
---@param buffer integer
local function end_undo_step(buffer)
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd('let &l:undolevels = &l:undolevels')
  end)
end

---Makes the edits of one buffer as an undo step of their own.
---@param client vim.lsp.Client
---@param buffer integer
---@param edits lsp.TextEdit[]
function M.edit(client, buffer, edits)
  end_undo_step(buffer)
  vim.lsp.util.apply_text_edits(edits, buffer, client.offset_encoding)
  end_undo_step(buffer)
end

---Answers `workspace/applyEdit`, which the server sends for one open file at a time. Neovim's own
---handler passes over an edit that is out of date, and still says that it was applied.
---@param params lsp.ApplyWorkspaceEditParams
---@param client_id integer
---@return lsp.ApplyWorkspaceEditResult
function M.apply(params, client_id)
  local client = assert(vim.lsp.get_client_by_id(client_id))
  for _, change in ipairs(params.edit.documentChanges) do
    ---@cast change lsp.TextDocumentEdit
    local uri, version = change.textDocument.uri, change.textDocument.version
    local buffer = server.buffer_of(uri)
    if not buffer or vim.lsp.util.buf_versions[buffer] ~= version then
      return { applied = false, failureReason = 'the file has changed' }
    elseif not vim.bo[buffer].modifiable then
      return { applied = false, failureReason = 'the buffer is locked' }
    end
    M.edit(client, buffer, change.edits)
  end
  return { applied = true }
end

---Handles `cuhip/filesWritten`.
---@param written { uris: string[] }
function M.reload(written)
  local is_written = {}
  for _, uri in ipairs(written.uris) do
    is_written[vim.uri_to_fname(uri)] = true
  end
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if is_written[vim.api.nvim_buf_get_name(buffer)] and vim.api.nvim_buf_is_loaded(buffer) then
      vim.cmd.checktime(tostring(buffer))
    end
  end
end

return M
